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
    - depguard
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
    # Imports point one way: each stage may use only those above it in this list. Tests may use any.
    depguard:
      rules:
        base:
          files: ["${base-path}/internal/base/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base]
          deny: &later [{ pkg: pgsmj/, desc: it belongs to a later stage }]
        spillstore:
          files: ["${base-path}/spillstore/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore]
          deny: *later
        sink:
          files: ["${base-path}/internal/sink/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink]
          deny: *later
        catalog:
          files: ["${base-path}/catalog/**", "!$test", "!**/builtin/generate/**"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog]
          deny: *later
        source:
          files: ["${base-path}/internal/source/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source]
          deny: *later
        exec:
          files: ["${base-path}/exec/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source, pgsmj/exec]
          deny: *later
        compile:
          files: ["${base-path}/internal/compile/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source, pgsmj/exec, pgsmj/internal/compile]
          deny: *later
        engine:
          files: ["${base-path}/internal/engine/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source, pgsmj/exec, pgsmj/internal/compile, pgsmj/internal/engine]
          deny: *later
        server:
          files: ["${base-path}/internal/server/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source, pgsmj/exec, pgsmj/internal/compile, pgsmj/internal/engine, pgsmj/internal/server]
          deny: *later
        wire:
          files: ["${base-path}/wire/**", "!$test"]
          list-mode: lax
          allow: [pgsmj/internal/base, pgsmj/spillstore, pgsmj/internal/sink, pgsmj/catalog, pgsmj/internal/source, pgsmj/exec, pgsmj/internal/compile, pgsmj/internal/engine, pgsmj/internal/server, pgsmj/wire]
          deny: *later
        badger:
          files: ["!${base-path}/spillstore/**"]
          deny: [{ pkg: github.com/dgraph-io/badger, desc: only spillstore knows Badger }]
        parser:
          files: ["!${base-path}/internal/compile/bind/**"]
          deny: [{ pkg: github.com/pganalyze/pg_query_go, desc: only bind walks the parser's tree }]
    godox:
      keywords: [TODO, FIXME]
    misspell:
      ignore-rules: [taht, doub] # Tahiti Time, and how SQLite knows a DOUBLE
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
