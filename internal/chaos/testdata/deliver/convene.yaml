defaults: {cli: plain, command: [sh, agent.sh]}
checks: [test -s added/1.txt]
