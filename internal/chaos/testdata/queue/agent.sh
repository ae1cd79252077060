# Does one item. T1 and T2 conflict, and T3 fails its check at first.
set -e
echo "$CONVENE_STEP#call$CONVENE_ATTEMPT" >>"$NOTES/launches"
echo "$CONVENE_TASK" >"$CONVENE_TASK.txt"
case $CONVENE_STEP in
T1 | T2) echo "$CONVENE_TASK" >shared.txt ;;
T[12]/*) echo both >shared.txt ;;
T3) echo yes >broken ;;
T3/*) rm -f broken ;;
esac
echo '{"status": "done", "summary": "Do an item"}'
