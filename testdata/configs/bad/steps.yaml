flows:
  kinds:
    - chian: [worker]
    - {agent: worker, check: make}
    - {name: idle}
    - {agnet: worker}
    - wroker
    - leader-worker
    - check:
    - chain: []
    - leader-worker:
      worker: worker
  places:
    parallel:
      - checkpoint: leader
      - {agent: worker, stance: Fast}
  patterns:
    - builder-reviewer: {rounds: 4, reviewers: [nobody]}
    - parallel-decision: {proposers: [worker]}
    - flow: singel
    - taks: Tidy up
