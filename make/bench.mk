TAKT_VERSION := 0.39.0
TAKT_STAMP := .cache/takt/.installed-$(TAKT_VERSION)

# A regexp that picks among chain, takt, plan, start, setup, crowd, flood, scale, queue, items, files, suite, brief and version.
BENCH ?= .

.PHONY: bench

# Needs Linux, for /proc. A missed target is shown in the table, and is no failure.
bench: $(TAKT_STAMP)
	go mod download
	$(OFFLINE) go test -tags bench -count=1 -timeout=0 -v -run '(?i:$(BENCH))' $(GOTESTFLAGS) ./internal/bench

$(TAKT_STAMP):
	npm install --prefix .cache/takt --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error takt@$(TAKT_VERSION)
	rm -f .cache/takt/.installed-*
	touch $@
