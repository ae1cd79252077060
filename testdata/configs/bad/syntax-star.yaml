checks: []
protect:
  - *.sql
