version: "2"

run:
  timeout: 10m
  build-tags: [scale]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - mirror
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    godox:
      keywords: [TODO, FIXME]
    misspell:
      ignore-rules: [taht] # Tahiti Time
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: file-length-limit
          arguments: [{ max: 600 }]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      checks:
        - all
        - -ST1005 # messages follow PostgreSQL's, some of which start with a capital
        - -ST1020 # a doc comment may put a comma after the name
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing
    rules:
      - linters: [staticcheck]
        text: S2 is superseded # it is still maintained, and Badger needs its module anyway

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [pgsmj]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
