# Changes, adds and removes files. change_test.go has the same.
mkdir added
for n in $(seq 12); do
	printf 'new\n2\n3\n4\n5\n' >"changed$n.txt"
	echo new >"added/$n.txt"
done
rm removed.txt
echo '{"status": "done", "summary": "Change some files"}'
