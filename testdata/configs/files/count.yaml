type: object
required: [count]
properties:
  count: {type: integer, minimum: 0}
