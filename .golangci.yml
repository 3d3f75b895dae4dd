version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$
          msg: a protocol core is told the time
    # Imports run one way:
    # cmd → cli → web → groups → {p2p, storage} → board, and groups → coord.
    depguard:
      rules:
        libp2p:
          files: ["$all", "!**/p2p/**"]
          deny:
            - { pkg: github.com/libp2p, desc: only p2p imports libp2p }
            - { pkg: github.com/multiformats, desc: only p2p imports libp2p }
        badger:
          files: ["$all", "!**/storage/**"]
          deny:
            - { pkg: github.com/dgraph-io, desc: only storage imports Badger }
        board:
          files: ["**/board/**"]
          list-mode: lax
          allow: [kairan/board]
          deny:
            - { pkg: kairan/, desc: board imports nothing else of ours }
        coord:
          files: ["**/coord/**"]
          list-mode: lax
          allow: [kairan/coord]
          deny:
            - { pkg: kairan/, desc: coord imports nothing else of ours }
        p2p:
          files: ["**/p2p/**"]
          list-mode: lax
          allow: [kairan/board, kairan/p2p]
          deny:
            - { pkg: kairan/, desc: p2p imports only board }
        storage:
          files: ["**/storage/**"]
          list-mode: lax
          allow: [kairan/board, kairan/storage]
          deny:
            - { pkg: kairan/, desc: storage imports only board }
        groups:
          files: ["**/groups/**"]
          deny:
            - { pkg: kairan/web, desc: groups is below web }
            - { pkg: kairan/cli, desc: groups is below cli }
        cores:
          files: ["**/groups/replica/**", "**/groups/manager/**", "**/groups/*.go"]
          deny:
            - { pkg: kairan/p2p, desc: a protocol core has no network }
            - { pkg: net$, desc: a protocol core has no network }
            - { pkg: os$, desc: a protocol core has no disk }
            - { pkg: sync, desc: a protocol core has no goroutines }
        faces:
          files: ["**/web/**", "**/cli/**"]
          deny:
            - { pkg: kairan/p2p, desc: a face goes through groups }
            - { pkg: kairan/storage, desc: a face goes through groups }
        web:
          files: ["**/web/**"]
          deny:
            - { pkg: kairan/cli, desc: web is below cli }
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: (coord|groups/(replica|manager|sim))/

formatters:
  enable: [gofmt]
