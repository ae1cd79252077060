defaults: {cli: plain, command: [sh, agent.sh]}
checks: [test -e heard.txt]
