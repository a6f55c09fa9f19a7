version: "2"
linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      # Closing what was only read, and writing a message to a terminal, have no failure to act on.
      exclude-functions:
        - (*os.File).Close
        - (io.Closer).Close
        - (net.Listener).Close
        - fmt.Fprintf
        - fmt.Fprintln
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
