version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asciicheck
    - bidichk
    - containedctx
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 40
    gocritic:
      disabled-checks:
        - appendAssign # appending into a local and storing once is how the codecs are written
        - dupCase # two draws from a generator read alike, but differ
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-keys-type
        - name: dot-imports
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    testifylint:
      disable:
        - float-compare # scores are exact
        - require-error # a table of cases goes on after one fails
  exclusions:
    rules:
      - path: example_test\.go # examples close as a user's code does
        linters: [errcheck]
        source: defer .*\.Close\(\)

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
