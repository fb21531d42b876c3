version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    gocritic:
      disabled-checks:
        # Both misread the code that cgo generates around a call.
        - dupSubExpr
        - underef
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        begin: false
      tb:
        name: false
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Here it is the plural of QP, a queue pair, and not queries per second.
      - linters: [revive]
        text: QPs should be QPS

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
