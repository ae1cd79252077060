defaults: {cli: plain, command: [sh, agent.sh]}
checks: [sh test.sh]
flows:
  nested:
    chain:
      - name: team
        leader-worker:
          worker:
            builder-reviewer: {builder: worker}
      - check: test -s shared.txt
      - parallel:
          - {name: docs, agent: worker}
          - {name: notes, agent: worker}
