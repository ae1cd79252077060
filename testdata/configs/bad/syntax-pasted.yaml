limits:
  budget: 5
  timeout: 90s
