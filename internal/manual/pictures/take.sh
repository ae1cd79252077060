#!/bin/sh
# usage: take.sh CONVENE DIR
# Runs a scripted team in tmux, and has Chromium save the live view and the report into DIR.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
bin=$(cd "$(dirname "$1")" && pwd)
images=$(cd "$2" && pwd)
temp=$(mktemp -d)
terminal() { tmux -u -S "$temp/tmux" "$@"; }
trap 'terminal kill-server; rm -rf "$temp"' EXIT
export HOME="$temp" PATH="$bin:$PATH"
unset CI NO_COLOR CONVENE_HOME XDG_CONFIG_HOME

mkdir "$temp/api"
cd "$temp/api"
cp "$here/agent.sh" .
echo '{"scripts": {"test": "node --test"}}' >package.json
echo "require('node:test')('starts', () => {})" >server.test.js
cat >convene.yaml <<'END'
defaults: {cli: plain, command: [sh, agent.sh], tools: [progress]}
limits: {jobs: 8}
flows:
  reviewed: {leader-worker: {worker: {builder-reviewer: {builder: worker}}}}
END
git init -q -b main
git add .
git -c user.name=You -c user.email=you@example.com commit -q -m "Add the server"

terminal new-session -d -x 92 -y 23 'convene run -f reviewed "Add per-key rate limiting to the API"; sleep 600'
# The moment to show: one task is fixed after its review, while another is being reviewed.
tries=0
until terminal capture-pane -e -p >"$temp/screen" && grep -q 'Run npm test' "$temp/screen" && grep -q 'Read flag.js' "$temp/screen"; do
	tries=$((tries + 1))
	[ $tries -lt 400 ] || { cat "$temp/screen" >&2; exit 1; }
	sleep 0.3
done
convene wait
convene report -o "$temp/report.html"
awk -f "$here/screen.awk" "$temp/screen" >"$temp/live.html"

# usage: shoot NAME WIDTH,HEIGHT
shoot() {
	chromium --headless --no-sandbox --hide-scrollbars --force-device-scale-factor=1.5 --window-size="$2" \
		--screenshot="$images/$1.png" "file://$temp/$1.html" 2>/dev/null
}
shoot live 920,500
shoot report 1100,1030
