version: "2"
run:
  build-tags: [e2e, compat, tofu]
linters:
  default: none
  enable:
  - bodyclose
  - copyloopvar
  - errcheck
  - errorlint
  - gocritic
  - govet
  - ineffassign
  - intrange
  - lll
  - misspell
  - nilerr
  - nolintlint
  - revive
  - staticcheck
  - unconvert
  - unparam
  - unused
  - usetesting
  settings:
    lll:
      line-length: 139
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/dnsctl/dnsctl]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
