limits: {budget: 5,50}
checks:
  - ! grep -r TODO src
flows:
  a:
    - {task: Build it, then test it}
    - agent: worker
      if: !previous.data.ok
limits:
  jobs: 2
---
protect: [x]
