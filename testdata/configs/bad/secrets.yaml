defaults:
  api_key: hunter2-example
  env:
    DB_PASSWORD:
      - hunter2-example
workspace:
  env: [SERVICE_TOKEN=hunter2-example]
