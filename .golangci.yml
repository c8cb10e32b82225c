version: "2"
run:
  build-tags: [clp]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
