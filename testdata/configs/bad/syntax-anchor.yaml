checks: []
defaults: *base
protect: []
