# One agent does the whole task.
agent: worker
