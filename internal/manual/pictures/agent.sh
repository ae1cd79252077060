# The scripted agent of the pictures. Its times and costs are made up.
set -e

# usage: work SECONDS DOLLARS NOTE
work() {
	convene tool progress "{\"note\": \"$3\"}" >/dev/null
	sleep "$1"
	printf '{"input_tokens": %s, "output_tokens": %s, "cost_usd": %s}' $(($1 * 5130)) $(($1 * 370)) "$2" >"$CONVENE_USAGE"
}

finish() { printf '{"status": "done", "summary": "%s"%s}\n' "$1" "$2"; }

# usage: add_module NAME EXPRESSION TEST...
add_module() {
	name=$1
	echo "module.exports = $2" >"$name.js"
	shift 2
	for title; do
		echo "require('node:test')('$title', () => require('node:assert').ok(require('./$name')))"
	done >"$name.test.js"
}

case $CONVENE_ROLE:$CONVENE_STEP in
plan:*)
	work 5 0.41 "Read server.js"
	echo '/** @typedef {{allow(key: string): boolean}} Limiter */' >types.js
	echo '{"summary": "Limit the rate of requests for each API key", "commit": "Declare the limiter",
		"contract": {"text": "A Limiter has allow(key).", "frozen": ["types.js"]},
		"tasks": [{"id": "limiter", "goal": "Add a token bucket", "owns": ["limit.*"]},
			{"id": "flag", "goal": "Add the --rate flag", "owns": ["flag.*"]},
			{"id": "docs", "goal": "Describe the limit", "owns": ["README.md"]}]}' ;;
work:limiter/build)
	work 7 0.33 "Edit limit.js"
	add_module limit '{buckets: new Map()}' 'refills' 'refuses a burst'
	finish "Add a token bucket for each key" ', "limitations": ["Buckets are kept in memory, so each process counts alone"]' ;;
work:limiter/build-2)
	work 9 0.12 "Run npm test"
	add_module limit '{buckets: new Map(), idle: 60}' 'refills' 'refuses a burst' 'drops idle buckets'
	finish "Drop idle buckets" ;;
work:flag/build)
	work 14 0.29 "Edit flag.js"
	add_module flag '{rate: 10}' 'reads --rate'
	finish "Add the --rate flag" ;;
work:docs/build)
	work 4 0.11 "Edit README.md"
	echo 'Each key may make --rate requests a second.' >>README.md
	finish "Describe the limit" ;;
review:limiter/review/correctness)
	work 4 0.08 "Read limit.js"
	item=$(sed 's/.*"item":{[^[]*\["\([^"]*\)".*/\1/' "$CONVENE_SCHEMA")
	printf '{"findings": [{"severity": "P1", "item": "%s", "file": "limit.js", "line": 1, "problem": "%s"}]}\n' \
		"$item" "The map of buckets grows for ever" ;;
review:flag/*) work 5 0.06 "Read flag.js" && echo '{"findings": []}' ;;
review:*) work 3 0.05 "Read the change" && echo '{"findings": []}' ;;
*) work 2 0.10 "Read the change" && echo '{"on_track": true}' ;;
esac
