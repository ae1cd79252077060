limits: {jobs: 2}
checks: [make, make test
protect: []
