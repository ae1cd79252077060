limits:
	jobs: 2
	timeout: 30
