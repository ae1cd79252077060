defaults: {cli: plain, command: [sh, agent.sh]}
checks: [sh test.sh]
workspace:
  setup: [mkdir -p deps && echo installed >deps/library]
