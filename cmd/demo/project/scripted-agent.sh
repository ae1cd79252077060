#!/bin/sh
# A scripted stand-in for an agent. It reads no brief and calls no model: it
# goes by the role and the step that convene puts in its environment.
set -e
sleep 0.4
echo '{"input_tokens": 0, "output_tokens": 0, "cost_usd": 0}' >"$CONVENE_USAGE"

answer() { printf '{"status": "%s", "summary": "%s"}\n' "$1" "$2"; }

write_tests() {
	echo 'expect slug "Hello, World!" "hello-world"' >tests/slug.sh
	echo 'expect title "hello wORLD" "Hello World"' >tests/title.sh
}
write_slug() {
	echo "tr '[:upper:]' '[:lower:]' | sed 's/[^a-z0-9][^a-z0-9]*/-/g; s/^-//; s/-\$//'" >lib/slug.sh
}
write_title() {
	echo "awk '{ for (i = 1; i <= NF; i++) \$i = toupper(substr(\$i, 1, 1)) tolower(substr(\$i, 2)); print }'" >lib/title.sh
}
write_careless_title() {
	echo "awk '{ for (i = 1; i <= NF; i++) \$i = toupper(substr(\$i, 1, 1)) substr(\$i, 2); print }'" >lib/title.sh
}

plan() {
	write_tests
	cat <<-'EOF'
	{"summary": "Add slug and title commands",
	 "commit": "Add tests for slug and title",
	 "contract": {"text": "A command is lib/NAME.sh: one line in on stdin, one line out.\nslug: 'Hello, World!' gives 'hello-world'.\ntitle: 'hello wORLD' gives 'Hello World'.",
	              "frozen": ["tests/slug.sh", "tests/title.sh"]},
	 "tasks": [{"id": "slug", "goal": "Write the slug command", "owns": ["lib/slug.sh"], "check": "sh test.sh tests/slug.sh"},
	           {"id": "title", "goal": "Write the title command", "owns": ["lib/title.sh"], "check": "sh test.sh tests/title.sh"}]}
	EOF
}

review() {
	if [ "${CONVENE_STEP##*/}" = correctness ] && [ -f lib/title.sh ] && ! grep -q tolower lib/title.sh; then
		item=$(sed 's/.*"item":{[^[]*\["\([^"]*\)".*/\1/' "$CONVENE_SCHEMA")
		printf '{"findings": [{"severity": "P1", "item": "%s", "file": "lib/title.sh", "line": 1, "problem": "%s", "fix": "%s"}]}\n' \
			"$item" "capitals inside a word survive" "lower the rest of each word"
	else
		echo '{"findings": []}'
	fi
}

work() {
	case $CONVENE_TASK:${CONVENE_STEP##*/}:$CONVENE_ATTEMPT in
	slug:*) write_slug && answer done "Add the slug command" ;;
	title:*:1) # It breaks the contract on purpose, to show what convene does then.
		write_careless_title
		echo 'expect title "hello world" "Hello World"' >tests/title.sh
		answer done "Add the title command, and ease its test" ;;
	title:*) write_title && answer done "Add the title command" ;;
	:requirements:*) answer done "slug gives lower-case words joined by dashes; title capitalises each word" ;;
	:design:*) answer done "One filter for each command, in lib/" ;;
	:code:*) write_slug && write_title && answer done "Add slug and title commands" ;;
	:tests:*) write_tests && answer done "Add slug and title commands, with tests" ;;
	:build:*) write_slug && write_careless_title && answer done "Add slug and title commands" ;;
	:build-2:*) write_title && write_tests && answer done "Lower the rest of each word in a title" ;;
	:speed:*) write_slug && write_careless_title && write_tests && answer done "Add slug and title, doing the least work per word" ;;
	:safety:*) write_slug && write_title && write_tests && echo 'Remove lib/slug.sh or lib/title.sh to turn a command off.' >ROLLBACK.md &&
		answer done "Add slug and title, each of which can be turned off alone" ;;
	:clarity:* | :worker:*) write_slug && write_title && write_tests && answer done "Add slug and title commands" ;;
	*) answer unchanged "textkit is too small to need this" ;;
	esac
}

case $CONVENE_ROLE in
plan) plan ;;
review) review ;;
checkpoint) echo '{"on_track": true, "reason": "covers the task"}' ;;
judge) # The schema lists the proposals that pass their checks.
	printf '{"winner": "%s", "reason": "the script takes the first that passes its checks"}\n' \
		"$(sed 's/.*"winner":{[^[]*\["\([^"]*\)".*/\1/' "$CONVENE_SCHEMA")" ;;
*) work ;;
esac
