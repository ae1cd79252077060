x-loop: &loop [*loop]
flows:
  self: [worker, {flow: self}]
  ping: {flow: pong}
  pong: {flow: ping}
  Ping: worker
