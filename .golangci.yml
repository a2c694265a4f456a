version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # The drop-in packages have the SDK's names.
      - path: ^retry/(sdkv1/)?[^/]+\.go$
        linters: [revive]
        text: stutters|Id\w* should be|comment on exported type

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/settle/settle]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
