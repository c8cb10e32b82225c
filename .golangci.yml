version: "2"
run:
  build-tags: [clp]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [complier, compliers]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
