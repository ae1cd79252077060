flows:
  a:
    - {agent: worker, schema: {type: thing}}
    - {agent: worker, schema: missing.json}
    - {agent: worker, schema: ../files/writer.md}
    - {agent: worker, schema: {$ref: other.json}}
