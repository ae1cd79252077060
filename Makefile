LINTER_VERSION := v2.15.0
AGENT_PACKAGES := @anthropic-ai/claude-code@2.1.328 @openai/codex@0.169.0 @google/gemini-cli@0.61.0 opencode-ai@1.18.33 @modelcontextprotocol/inspector-cli@1.0.5

# Further flags for go test, such as -race or -run.
GOTESTFLAGS ?=

# Each stamp is named after what is pinned, so a new pin installs afresh.
LINTER_STAMP := .cache/bin/.golangci-lint-$(LINTER_VERSION)
AGENTS_STAMP := .cache/agents/.installed-$(firstword $(shell echo $(AGENT_PACKAGES) | cksum))

.PHONY: build test lint vet test-agents chaos

build:
	CGO_ENABLED=0 go build -o convene .

test:
	go test -timeout=60m $(GOTESTFLAGS) ./...

lint: $(LINTER_STAMP)
	.cache/bin/golangci-lint run

vet:
	go vet ./...
	go vet -tags agents,bench,chaos,cluster,dist,forges,openclaw,reports,runners ./...
	GOOS=darwin go vet -tags agents,bench,chaos,cluster,dist,forges,openclaw,reports,runners ./...

# Kills real commands at random moments, and as root also cuts the power to a small disk and fills it.
# CHAOS_KILLS (1000) and CHAOS_SEED (1) override.
chaos:
	go test -tags chaos -count=1 -timeout=0 -parallel=6 -v ./internal/chaos

# Runs a command with no network but loopback, where the system allows it.
UNSHARE = unshare $(if $(filter 0,$(shell id -u)),-n,-rn)
LOOPBACK = $(UNSHARE) sh -c 'PATH="$$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$$@"' sh
OFFLINE = $(if $(shell $(LOOPBACK) echo yes 2>/dev/null),$(LOOPBACK),$(warning no network namespace here, so the tests can reach the network))

# Runs go test offline, with a fresh HOME and an empty environment. Whatever needs the network comes first.
define ISOLATED_TEST
go mod download
CGO_ENABLED=0 go build ./...
home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
$(OFFLINE) env -i HOME="$$home" PATH="$$(go env GOROOT)/bin:$$PATH" \
	GOCACHE="$$(go env GOCACHE)" GOMODCACHE="$$(go env GOMODCACHE)" GOPROXY=off CGO_ENABLED=0 \
	go test -count=1 -timeout=60m
endef

# The real agent CLIs against a scripted model.
test-agents: $(AGENTS_STAMP)
	$(ISOLATED_TEST) -tags agents $(GOTESTFLAGS) ./internal/...

$(LINTER_STAMP):
	GOBIN="$(CURDIR)/.cache/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
	touch $@

$(AGENTS_STAMP):
	npm install --prefix .cache/agents --save-exact --no-audit --no-fund --loglevel=error $(AGENT_PACKAGES)
	rm -f .cache/agents/.installed-*
	touch $@

include make/bench.mk make/cluster.mk make/docs.mk make/forges.mk make/openclaw.mk make/release.mk make/runners.mk
