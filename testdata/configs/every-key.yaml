# Uses every key that the schema has. The tests of null set each in turn to null.
defaults: {cli: codex, env: {LANG: C}}
agents:
  worker: {model: small}
  expert:
    cli: plain
    command: [python3, agent.py]
    args: [--quiet]
    env: {LANG: en, PORT: 8080}
    model: large
    effort: high
    role: Be careful.
    persona: persona.md
    access: full
    web: true
    fallback: [worker]
    timeout: 5m
    tokens: 200k
    jobs: 2
    price: {input: 3, cached: 0.3, output: 15}
    description: Tunes queries
    capabilities: [sql]
    weight: 2
    tools: [spawn, deploy]
    mcp: [linear]
    queue: gpu
    memory: true
checks: [make test, {run: make e2e, junit: reports/*.xml, timeout: 10m, must_pass: true}]
protect: [migrations]
workspace: {setup: [make deps], copy: [.env], writable: [/var/cache], env: [DATABASE_PASSWORD], fence: false}
commit: {squash: true, signoff: true, hooks: true}
limits: {jobs: 3, check_jobs: 2, timeout: 1h, idle: 90s, retries: 1, calls: 50, budget: 7.5, tokens: 2M, wait: 1h}
notify: ./notify.sh
subagents: {model: tiny}
tools:
  deploy: {description: Deploys, command: [./deploy], schema: {type: object}, timeout: 1m, approval: true}
  search: {mcp: [./search], env: {INDEX: main}}
  docs: {url: "https://example.com/mcp", headers: {Authorization: Bearer $DOCS_TOKEN}}
bindings:
  - {match: {peer: a, guild: b, team: c, account: d, channel: e}, agent: expert}
  - {flow: review}
flows:
  single: judge
  everything:
    chain:
      - {name: first, task: Tune it, if: "true", agent: auto, needs: [sql], access: read, schema: {type: object}}
      - {task: Tidy up, with_task: true}
      - check: make lint
      - approve: Go on?
      - checkpoint: judge
      - parallel: [worker, expert]
      - flow: review
      - backlog: {items: tasks.md, worker: expert}
      - auction: {bidders: [worker, expert]}
      - parallel-decision: {judge: leader, proposers: [{agent: expert, stance: Fast}, {stance: Small}]}
      - builder-reviewer:
          builder: expert
          rounds: 2
          reviewers:
            - {agent: judge, name: tests, checklist: {branches: Each is tested, errors: Each is tested too}}
            - {checklist: [It is fast]}
      - leader-worker:
          leader: judge
          worker: expert
          contract: {text: Add returns the sum., frozen: [add.go]}
          tasks:
            - {id: code, goal: Write Add, inputs: [README.md], owns: [src], check: make, constraints: [Be brief]}
            - {id: docs, goal: Describe Add, after: [code], deliverable: A page, agent: expert}
