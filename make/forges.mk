# `convene pr` with the real tea against a real Gitea, and the real gh and glab against a scripted API.

FORGE_PACKAGES := gh=2.102.0 glab=1.91.0 tea=0.12.0 gitea=1.25.5
FORGES_STAMP := .cache/forges/.installed-$(firstword $(shell echo $(FORGE_PACKAGES) | cksum))

.PHONY: test-forges

# Also needs git-lfs and ssh on PATH.
test-forges: $(FORGES_STAMP)
	$(ISOLATED_TEST) -tags forges $(GOTESTFLAGS) ./internal/forges

$(FORGES_STAMP):
	rm -rf .cache/forges
	micromamba create --yes --quiet --prefix "$(CURDIR)/.cache/forges" --override-channels --channel conda-forge $(FORGE_PACKAGES)
	touch $@
