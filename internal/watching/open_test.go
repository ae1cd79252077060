package watching

import (
	"reflect"
	"strings"
	"testing"
)

// editor stands for an agent's CLI. It changes the terminal's modes, and runs each line that it reads.
// Its loop starts no program: if Ctrl-Z stops a child of sh between vfork and exec, sh itself never stops.
const editor = `#!/bin/sh
stty -echo
trap 'echo interrupted' INT
echo "editor $((20 + 1))"
while :; do read -r line && eval "$line"; test -t 0 || exit 0; done
`

func TestOpenOnATerminal(t *testing.T) {
	m := newParallelProject(t, "checks: []", `echo agent >a.txt; echo "at work"; sleep 600`)
	m.Write(m.Root+"/editor", editor)
	m.Env = append(m.Env, "SHELL="+m.Root+"/editor")
	runner := newTerminal(t, m)
	runner.typeAndSee("$C run -f single task\n", "at work")

	tty := newTerminal(t, m)
	tty.typeAndExpect("$C open\n", "editor 21")
	modesInside := tty.modes()
	tty.typeAndExpect(keyCtrlC, "interrupted")
	tty.typeAndExpect(keyCtrlZ, "READY")
	tty.expectRestored()
	tty.typeAndExpect("fg\necho one >>a.txt; echo $((20 + 2))\n", `22\r`)
	if !reflect.DeepEqual(tty.modes(), modesInside) {
		t.Error("the program did not get its modes back")
	}
	if second := m.Run("open"); !strings.Contains(second.Stderr, "open in another terminal") {
		t.Errorf("a second open: %v", second)
	}

	// An answer from elsewhere cannot take the files from under the user.
	m.Run("answer", "Too soon")
	tty.typeAndExpect("until test $(grep -c 'kind\":\"opened' '"+m.Project+"'/.convene/runs/*/journal.jsonl) = 2; "+
		"do sleep 0.05; done; echo $((20 + 3))\n", `23\r`)

	tty.typeAndExpect("kill $PPID\n", "stays open.*\n.*READY")
	tty.expectRestored()
	tty.typeAndExpect("$C open\n", "editor 21")
	tty.typeAndExpect("echo two >>a.txt; kill -9 $PPID; exec sleep 600\n", "READY")

	closing := newTerminal(t, m)
	closing.typeAndExpect("$C open\n", "editor 21")
	closing.typeAndExpect("echo three >>a.txt; echo $((20 + 4))\n", `24\r`)
	closing.hangUp()

	// The workspace is in use until that open has ended.
	tty.typeAndExpect("stty echo; until $C open; do :; done\n", "editor 21")
	tty.typeAndExpect("exit\n", "Handed worker back.*\n.*READY")
	tty.expectRestored()
	runner.typeAndExpect("", "on branch")
	if diff := m.Run("diff").Stdout; !strings.Contains(diff, "+agent\n+one\n+two\n+three\n") {
		t.Errorf("the result is:\n%s", diff)
	}
	for _, survivor := range m.Survivors() {
		if strings.Contains(survivor.Command, "sleep") || strings.Contains(survivor.Command, "editor") {
			t.Errorf("%v was left running", survivor)
		}
	}
}

// hangUp ends the terminal's session, as closing its window does. Its shell is killed, since under nohup it would
// ignore SIGHUP. The kernel then hangs up on the program in the foreground.
func (t *terminal) hangUp() {
	_, err := t.pty.WriteString("kill -KILL $(ps -o sid= -p $$)\n")
	must(t.T, err)
}
