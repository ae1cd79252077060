#!/bin/sh
# usage: sh test.sh [FILE...]
expect() {
	got=$(sh textkit.sh "$1" "$2")
	[ "$got" = "$3" ] || { echo "FAIL: $1 '$2' gave '$got', not '$3'"; exit 1; }
}
[ $# -gt 0 ] || set -- tests/*.sh
for file; do . "./$file"; done
echo "ok"
