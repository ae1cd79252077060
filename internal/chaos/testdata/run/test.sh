sleep 0.05
test ! -e broken
