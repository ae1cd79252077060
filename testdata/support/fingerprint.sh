# Prints all of the user's that a run must leave alone.
set -e
cksum <"$(git rev-parse --git-path index)"
git rev-parse HEAD
git stash list
cat "$(git rev-parse --git-path config)"
ls "$(git rev-parse --git-common-dir)/hooks" 2>/dev/null || true
git for-each-ref refs/heads/main refs/tags
find . -name .git -prune -o -name .convene -prune -o -type f -exec cksum {} + | sort
