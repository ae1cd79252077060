# OpenClaw's part of the agent suite. It stands apart, and out of CI, because each launch costs half a minute.

OPENCLAW_VERSION := 2026.9.6
OPENCLAW_STAMP := .cache/openclaw/.installed-$(OPENCLAW_VERSION)
OPENCLAW_PATH = $(CURDIR)/.cache/node/bin:$$PATH
OPENCLAW_NODE_FITS = node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a == 24 && b >= 16 || a == 26 && b >= 1 || a > 26 ? 0 : 1)'

# The tests that go through eachCLI, as a|b|c. The other CLIs' own tests must not start.
SHARED_TESTS = $(shell grep -h -e '^func ' -e 'eachCLI.t,' internal/e2e/*_test.go | grep -B1 'eachCLI.t,' | grep -o 'Test[[:alnum:]_]*' | paste -sd '|' -)

.PHONY: test-openclaw openclaw-node

test-openclaw: $(OPENCLAW_STAMP)
	go mod download
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	$(OFFLINE) env -i HOME="$$home" PATH="$$(go env GOROOT)/bin:$(OPENCLAW_PATH)" CONVENE_TEST_AGENTS="$(CURDIR)/.cache/openclaw" \
		GOCACHE="$$(go env GOCACHE)" GOMODCACHE="$$(go env GOMODCACHE)" GOPROXY=off CGO_ENABLED=0 \
		go test -tags agents,openclaw -count=1 -timeout=60m -parallel=1 \
		-run '^TestOpenClaw|^($(SHARED_TESTS))$$/^openclaw$$' $(GOTESTFLAGS) ./internal/e2e

openclaw-node:
	@PATH="$(OPENCLAW_PATH)" $(OPENCLAW_NODE_FITS) 2>/dev/null || \
	micromamba create --yes --quiet --prefix "$(CURDIR)/.cache/node" --override-channels --channel conda-forge 'nodejs>=24.16,<25' || \
	{ echo 'OpenClaw needs Node 24.16 or later. Put that on PATH, or install micromamba.' >&2; exit 1; }

# The one install script that it needs runs in an empty home, or it would tidy the developer's own ~/.openclaw.
$(OPENCLAW_STAMP): | openclaw-node
	PATH="$(OPENCLAW_PATH)" npm install --prefix .cache/openclaw --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error openclaw@$(OPENCLAW_VERSION)
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	$(OFFLINE) env -i HOME="$$home" PATH="$(OPENCLAW_PATH)" node .cache/openclaw/node_modules/openclaw/scripts/postinstall-bundled-plugins.mjs
	rm -f .cache/openclaw/.installed-*
	touch $@
