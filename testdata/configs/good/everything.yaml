defaults: {cli: claude, env: {LANG: C}}
agents:
  leader: {model: opus, effort: high, web: true}
  worker: {model: sonnet, fallback: [backup, human], timeout: 10m, tokens: 200k, jobs: 2}
  backup: {cli: codex, args: [--quiet], price: {input: 1.25, output: 10}, persona: ../files/ada}
  docs:
    cli: plain
    command: [python3, tools/docs_agent.py]
    env: {PORT: 8080}
    role: You write the manual.
    persona: ../files/writer.md
    description: Documentation
    access: full
checks: [go vet ./..., go test ./...]
protect: [migrations/**]
workspace: {writable: [~/.m2], env: [DATABASE_PASSWORD], fence: false}
commit: {squash: true, hooks: true}
limits: {jobs: 3, timeout: 1h, idle: 90s, retries: 0, calls: 50, budget: 7.5, wait: 0, tokens: 1.1M}
flows:
  feature:
    chain:
      - leader-worker:
          worker:
            builder-reviewer:
              builder: worker
              rounds: 2
              reviewers:
                - {agent: reviewer, checklist: {tests: Every branch has a test, errors: Errors reach the caller}}
                - {agent: backup, name: input, checklist: [Input is validated, Output is escaped]}
      - check: go test -tags integration ./...
      - checkpoint: leader
      - approve: Write the manual now?
      - {agent: docs, task: Document the new API, if: changed("api/**")}
  planned:
    leader-worker:
      contract: {text: Add(a b int) int, frozen: [add.go]}
      tasks:
        - {id: code, goal: Write Add, owns: [src/], check: go build ./..., inputs: README.md}
        - {id: docs, goal: Describe Add, after: code, agent: docs, constraints: [Be brief], deliverable: A page}
  survey:
    parallel:
      - {agent: worker, access: read, schema: ../files/page.json}
      - {agent: worker, access: read, schema: ../files/count.yaml}
      - {agent: worker, schema: {type: object, properties: {z: {const: 1.5}, a: {enum: [yes, true, null, "1"]}}}}
  choice:
    parallel-decision:
      judge: leader
      proposers:
        - {stance: The fewest lines}
        - {flow: single, stance: The fewest dependencies}
