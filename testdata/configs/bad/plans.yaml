flows:
  cycle:
    leader-worker:
      tasks:
        - {id: a, goal: One, after: b}
        - {id: b, goal: Two, after: [a, c], agent: nobody}
        - {id: d}
  overlap:
    leader-worker:
      tasks:
        - {id: a, goal: One, owns: src/}
        - {id: b, goal: Two, owns: src/b.go}
  idle:
    leader-worker: {contract: Add(a b int) int}
