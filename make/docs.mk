# Holds the reports, and the manual's workflow, to other people's tools. Takes the manual's pictures.

ACTIONLINT_VERSION := v1.7.12
ACTIONLINT_STAMP := .cache/bin/.actionlint-$(ACTIONLINT_VERSION)

.PHONY: test-reports lint-workflow pictures

# Needs chromium on PATH. It fetches the SARIF schema, in a Go module.
test-reports:
	go test -tags reports -count=1 -run 'Chromium|SARIF' $(GOTESTFLAGS) ./internal/watching

# The workflow is the page's first block of YAML. actionlint refuses an empty file.
lint-workflow: $(ACTIONLINT_STAMP)
	awk '/^```$$/ && inside { exit } inside; /^```yaml/ { inside = 1 }' docs/ci.md | .cache/bin/actionlint -

$(ACTIONLINT_STAMP):
	GOBIN="$(CURDIR)/.cache/bin" go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)
	touch $@

# Needs tmux, chromium, node and npm on PATH.
pictures: build
	sh internal/manual/pictures/take.sh ./convene docs/images
