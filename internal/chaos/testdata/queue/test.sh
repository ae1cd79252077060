# Notes each tree that passes.
test -s deps/library && test ! -e broken && git rev-parse 'HEAD^{tree}' >>"$NOTES/checked"
