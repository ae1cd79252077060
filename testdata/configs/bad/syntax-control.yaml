checks: []
defaults: {role: [2J}
