# Stays at work until all has been told, and then delivers the messages in its brief.
test -e "$NOTES/all-told" || exec sleep 600
{ echo heard; grep -o 'message-[0-9]*'; } >heard.txt
echo '{"status": "done", "summary": "Write down what was told"}'
