GORELEASER_VERSION := 2.11.2
GOVULNCHECK_VERSION := v1.10.0

PINNED_GORELEASER := .cache/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
GOVULNCHECK_STAMP := .cache/bin/.govulncheck-$(GOVULNCHECK_VERSION)

# Set this to use a GoReleaser of your own.
GORELEASER ?= $(PINNED_GORELEASER)

# The tag, or else the commit.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --always --dirty))

.PHONY: dist test-dist vulncheck

# As a snapshot, it needs no remote and publishes nothing.
dist: $(filter $(PINNED_GORELEASER),$(GORELEASER))
	VERSION=$(VERSION) $(GORELEASER) release --snapshot --clean --timeout=2h

# Installs convene as a user would, from an archive and from a clone of HEAD, and runs each.
test-dist: dist
	go mod download
	$(OFFLINE) go test -tags dist -count=1 -timeout=1h $(GOTESTFLAGS) ./internal/release

# Needs the network, for the Go vulnerability database.
vulncheck: $(GOVULNCHECK_STAMP)
	.cache/bin/govulncheck ./...

# conda-forge has it built already, and compiling it takes far longer than the release itself.
$(PINNED_GORELEASER):
	micromamba create --yes --quiet --prefix "$(abspath $(@D)/..)" --override-channels --channel conda-forge goreleaser=$(GORELEASER_VERSION) || \
	{ echo 'Install micromamba, or install GoReleaser and run: make dist GORELEASER=goreleaser' >&2; exit 1; }

$(GOVULNCHECK_STAMP):
	GOBIN="$(CURDIR)/.cache/bin" go install golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION)
	touch $@
