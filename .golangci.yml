version: "2"

run:
  tests: true
  build-tags: [agents, bench, chaos, cluster, dist, forges, openclaw, reports, runners]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam]

  exclusions:
    # Lets fmt.Fprint* and Close go unchecked, among others.
    presets: [std-error-handling]

  settings:
    lll:
      line-length: 120
      tab-width: 4

    gocritic:
      enabled-checks: [initClause] # no statement hides in an if or a switch

    misspell:
      locale: UK
      ignore-rules: [color, initialize, authorization, sanitize] # in other people's names

    nolintlint:
      require-explanation: true
      require-specific: true

    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: write to a stream that was passed in

    # Imports run one way: cmd, then leader, then patterns, worker and logs, then contracts.
    # A name matches as a prefix unless it ends in $, and of an allow and a deny the longer wins.
    depguard:
      rules:
        contracts:
          files: ["${base-path}/contracts/**"]
          list-mode: lax
          allow: [convene/contracts]
          deny:
            - { pkg: convene/, desc: contracts imports no other part of convene }
        patterns:
          files: ["${base-path}/patterns/**"]
          list-mode: lax
          allow: [convene/contracts, convene/patterns, convene/internal]
          deny:
            - { pkg: convene/, desc: patterns builds on contracts alone }
        worker:
          files: ["${base-path}/worker/**"]
          list-mode: lax
          allow: [convene/contracts, convene/worker, convene/internal]
          deny:
            - { pkg: convene/, desc: worker builds on contracts alone }
        logs:
          files: ["${base-path}/logs/**"]
          list-mode: lax
          allow: [convene/contracts, convene/logs, convene/internal]
          deny:
            - { pkg: convene/, desc: logs builds on contracts alone }
        leader:
          files: ["${base-path}/leader/**"]
          list-mode: lax
          deny:
            - { pkg: convene/cmd, desc: cmd imports leader and not the reverse }
        temporal:
          files: [$all, "!${base-path}/leader/temporal/**"]
          list-mode: lax
          deny:
            - { pkg: go.temporal.io, desc: only leader/temporal imports the SDK }
        test-support:
          files: [$all, "!$test", "!${base-path}/internal/**"]
          list-mode: lax
          deny:
            - { pkg: convene/internal, desc: internal is for tests }
        # A flow is replayed, so it may not touch I/O, the clock, randomness or locks.
        pure-patterns:
          files: ["${base-path}/patterns/**", "!$test"]
          list-mode: strict
          allow:
            - convene/contracts$
            - convene/contracts/conditions$
            - convene/contracts/textutil$
            - bytes$
            - cmp$
            - crypto/sha256$
            - encoding/json$
            - errors$
            - fmt$
            - hash/fnv$
            - slices$
            - strconv$
            - strings$
