# The demo's agents are all one shell script. With no such file, convene uses the agent CLI that it finds.
defaults: {cli: plain, command: [sh, scripted-agent.sh]}
checks: [sh test.sh]
protect: [scripted-agent.sh]
