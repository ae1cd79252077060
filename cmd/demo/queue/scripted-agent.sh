#!/bin/sh
# A scripted stand-in for an agent, for the items of tasks.md. It reads no brief
# and calls no model: it goes by the step that convene puts in its environment.
set -e
sleep 0.3
echo '{"input_tokens": 0, "output_tokens": 0, "cost_usd": 0}' >"$CONVENE_USAGE"

answer() { printf '{"status": "%s", "summary": "%s"}\n' "$1" "$2"; }

# The first five items start together. Each ends once the one before it is merged, so that every demo is the same.
after() {
	until [ -e "$DEMO_MERGED/$1" ]; do sleep 0.05; done
}

# usage: add_command NAME FILTER INPUT OUTPUT
add_command() {
	printf '%s\n' "$2" >"lib/$1.sh"
	echo "expect $1 '$3' '$4'" >"tests/$1.sh"
}
add_shout() { add_command shout "sh lib/$1.sh | sed 's/\$/!/'" hello 'HELLO!'; }

case $CONVENE_STEP:$CONVENE_ATTEMPT in
T1:*)
	add_command slug "tr 'A-Z ' 'a-z-'" 'Hello World' hello-world
	echo '- slug' >>README.md
	answer done "Add the slug command" ;;
T2:*)
	mv lib/upper.sh lib/uppercase.sh
	echo 'expect uppercase "Hello, world" "HELLO, WORLD"' >tests/upper.sh
	after T1
	answer done "Rename upper to uppercase" ;;
T3:*) # It adds a line where T1 has.
	add_command title "awk '{ print toupper(substr(\$0, 1, 1)) substr(\$0, 2) }'" hello Hello
	echo '- title' >>README.md
	after T2
	answer done "Add the title command" ;;
T3/conflict:*)
	grep -v '^[<=>|]' README.md >"$TMPDIR/README.md"
	cat "$TMPDIR/README.md" >README.md
	answer done "Keep both lines of the README" ;;
T4:*) # It passes alone, and uses the name that T2 takes away.
	add_shout upper
	after T3
	answer done "Add the shout command" ;;
T4/fix:*)
	add_shout uppercase
	answer done "Use the new name of upper" ;;
T5:1) # It counts lines, and not words.
	add_command count "awk 'END { print NR }'" 'one two three' 3
	after T4
	answer done "Add the count command" ;;
T5/fix:*) answer unchanged "I cannot see why the test fails" ;;
T5:*)
	add_command count "awk '{ print NF }'" 'one two three' 3
	answer done "Add the count command" ;;
T6:*)
	echo '- count, which counts words' >>README.md
	answer done "Describe count in the README" ;;
*) echo '{"findings": []}' ;; # the review of the test that T2 has changed
esac
