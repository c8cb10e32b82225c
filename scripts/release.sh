#!/usr/bin/env bash
# Builds, for each platform, an archive and an R package that carries the program; and their checksums.
#
# Usage: scripts/release.sh VERSION [FOLDER]      (FOLDER defaults to dist)
# PLATFORMS="linux/amd64 windows/amd64" builds only those.
set -euo pipefail

version=${1:?usage: scripts/release.sh VERSION [FOLDER]}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}
if [[ ! $version =~ ^v([0-9]+(\.[0-9]+)+)[0-9A-Za-z.+-]*$ ]]; then
	echo "release.sh: the version must look like v1.2.3" >&2
	exit 2
fi
mkdir -p "${2:-dist}"
dist=$(cd "${2:-dist}" && pwd)
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# copy_licences FOLDER: the licences of Go and of each module linked into the program.
copy_licences() {
	local module source file
	{
		echo "go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/ivbounds | sort -u
	} | while read -r module source; do
		for file in "$source"/{LICEN[CS]E,[Ll]icen[cs]e,COPYING,NOTICE}* "$source"/licenses/*; do
			if [[ -f $file ]]; then
				mkdir -p "$1/$module"
				cat "$file" >"$1/$module/${file##*/}"
			fi
		done
	done
}

# The R package, without the scripts that build the program. R, if it is here, adds the built vignette.
mkdir "$stage/r"
cp -R r "$stage/r/ivbounds"
rm -f "$stage"/r/ivbounds/{configure,configure.win,.lintr,.Rbuildignore}
sed "s/^Version:.*/Version: ${BASH_REMATCH[1]}/" r/DESCRIPTION >"$stage/r/ivbounds/DESCRIPTION"
if command -v R >/dev/null; then
	go build -o "$stage/native/" ./cmd/ivbounds
	(cd "$stage/r" && PATH=$stage/native:$PATH R CMD build ivbounds >&2 && rm -r ivbounds && tar -xzf ivbounds_*.tar.gz)
else
	echo "release.sh: R is not on the PATH, so the R packages will have only the source of their vignette" >&2
fi

archives=()
for platform in $platforms; do
	export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
	name=ivbounds_${version}_${GOOS}_${GOARCH}
	mkdir "$stage/$name"
	go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$stage/$name/" ./cmd/ivbounds
	cp -R LICENSE README.md docs testdata "$stage/$name/"
	copy_licences "$stage/$name/third-party"
	if [[ $GOOS == windows ]]; then
		archive=$name.zip
		rm -f "$dist/$archive"
		(cd "$stage" && zip -qr "$dist/$archive" "$name")
	else
		archive=$name.tar.gz
		tar -czf "$dist/$archive" -C "$stage" "$name"
	fi

	package=ivbounds_${version}_R_${GOOS}_${GOARCH}.tar.gz
	rm -rf "$stage"/r/ivbounds/inst/{bin,third-party}
	mkdir -p "$stage/r/ivbounds/inst/bin"
	cp "$stage/$name"/ivbounds* "$stage/r/ivbounds/inst/bin/"
	cp -R "$stage/$name/third-party" "$stage/r/ivbounds/inst/"
	tar -czf "$dist/$package" -C "$stage/r" ivbounds

	archives+=("$archive" "$package")
	printf '%s\n' "$dist/$archive" "$dist/$package"
done

cd "$dist"
if command -v sha256sum >/dev/null; then
	sha256sum "${archives[@]}" >SHA256SUMS
else
	shasum -a 256 "${archives[@]}" >SHA256SUMS
fi
