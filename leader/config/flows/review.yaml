# The built-in reviewers read work that exists already, once. With no builder, nothing is changed.
builder-reviewer:
