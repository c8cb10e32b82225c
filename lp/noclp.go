//go:build !clp || !cgo

package lp

import "errors"

func newCLP() (Solver, error) {
	return nil, errors.New("this build has no CLP: install it (on Debian, apt-get install coinor-libclp-dev pkg-config), " +
		"then rebuild with CGO_ENABLED=1 go build -tags clp ./cmd/ivbounds")
}
