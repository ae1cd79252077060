flows:
  a:
    - {agent: worker, if: previous.sumary == "x"}
    - {agent: worker, if: now().Hour() > 9}
    - {agent: worker, if: previous.summary}
    - {agent: worker, if: 'changed("../x")'}
    - {agent: worker, if: previous.status =}
