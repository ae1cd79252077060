flows:
  no-items:
    backlog: {worker: worker}
  list:
    backlog: {items: tasks.md}
  twice: [{flow: list}, {backlog: {items: more.md}}]
  nested:
    backlog: {items: tasks.md, worker: {flow: list}}
  planned:
    leader-worker: {worker: [worker, {flow: list}]}
  decided:
    parallel-decision: {proposers: [worker, {flow: list}]}
