# Plays every agent of a run. The run meets a finding, a crash, a conflict and a failed check.
# In $NOTES, which outlives any kill, it notes its launches, the files that it wrote, and those that it found lost.
call=$CONVENE_STEP#call$CONVENE_ATTEMPT
echo "$call" >>"$NOTES/launches"

# Only convene can end this child: it has left the session, and ignores what signals it can.
setsid sh -c 'trap "" TERM HUP INT; exec sleep 600' </dev/null >/dev/null 2>&1 &

work() {
	grep -F "$call " "$NOTES/written" | while read -r _ file; do
		test -s "$file" || echo "$file" >>"$NOTES/lost"
	done
	mkdir -p work
	for _ in 1 2 3; do
		file=$(mktemp "work/$(echo "$call" | tr '/#' ..).XXXXXXXX") && echo "$file" >"$file" && echo "$call $file" >>"$NOTES/written"
		sleep 0.03
	done
}

case $CONVENE_ROLE:$call in
plan:*)
	work
	echo '{"tasks": [{"id": "a", "goal": "g", "check": "test -s shared.txt"}, {"id": "b", "goal": "g"}, {"id": "c", "goal": "g", "after": ["a"]}]}'
	;;
review:team/b/review/correctness#*) echo '{"findings": [{"severity": "P1", "item": "logic", "problem": "wrong"}]}' ;;
review:*) echo '{"findings": []}' ;;
checkpoint:*) echo '{"on_track": true}' ;;
*)
	work
	case $call in
	team/[ab]/build#* | team/integrate#*) echo "$CONVENE_STEP" >shared.txt ;;
	team/c/build#call1) exit 1 ;;
	team/c/build#call2) : >broken ;;
	team/fix#*) rm -f broken ;;
	esac
	echo '{"status": "done", "summary": "Do some work"}'
	;;
esac
