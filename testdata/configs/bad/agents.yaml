agents:
  human: {model: x}
  Leader: {model: opus}
  ../up: {}
  worker: {fallback: [bakup], persona: missing.md}
  backup: {cli: acp, persona: ../files/empty, price: {input: 3}}
  script: {cli: plain, command: python3 "my agent.py"}
  judge: opus
protect: ["src/[", ../outside]
