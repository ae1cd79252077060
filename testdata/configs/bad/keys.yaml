agnets: {}
defaults: {cli: cluade, modle: opus, access: write}
limits:
  timeout: 30
  budget: 5,50
  jobs: 257
  retries: 1.5
  tokens: lots
  idle: 0s
  wait: soon
workspace: {fence: maybe, env: {A: b}}
checks:
  - echo a: b
  - ""
budget: 5
