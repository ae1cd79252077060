#!/bin/sh
# Stands in for npm. It notes each install, makes a dependency, and then runs the script's own install.sh.
if test "$1" = --version; then
	cat "$OUT/version" 2>/dev/null || echo 1.0.0
	exit
fi
echo "$*" >>"$OUT/installs"
if test "$1" = ci; then
	mkdir -p node_modules/dep
	echo original >node_modules/dep/index.js
fi
test ! -e "$OUT/../install.sh" || . "$OUT/../install.sh"
