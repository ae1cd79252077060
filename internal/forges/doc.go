// Package forges tests `convene pr` with the real gh, glab and tea. Run it with `make test-forges`.
package forges
