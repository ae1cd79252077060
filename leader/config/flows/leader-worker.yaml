# The leader fixes a contract and splits the task; workers do the parts side by side.
leader-worker:
  leader: leader
  worker: worker
