---
x-quick: &quick {model: haiku, timeout: 1h 30m}
x-reads: &reads {access: Read, model: other}
defaults:
  cli: Claude
  fallback: backup
agents:
  judge:
  backup: {<<: [*quick, *reads], timeout: 5m, web: yes}
  script: {cli: plain, command: python3 agent.py --fast, model: 4.10}
checks: go test ./...
protect: vendor/
workspace:
limits: {budget: $5, tokens: 2M, jobs: "4", idle: }
flows:
  bare: worker
  My_List:
    - leader-worker:
    - task: Tidy up
    - check: true
    - checkpoint:
    - parallel-decision:
    - builder-reviewer: {builder: [worker, script], reviewers: backup}
    - human
  nested: {flow: my-list}
---
