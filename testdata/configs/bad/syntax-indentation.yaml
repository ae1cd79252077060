agents:
  worker:
    model: a
    effort: low
   web: true
checks: []
