//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func printing(amount size) string {
	return fmt.Sprintf("yes %s | head -c %d\necho\n", strings.Repeat("x", 99), amount)
}

func TestCrowd(t *testing.T) {
	const agents = 256
	// No agent prints until all are running, and none leaves until all have printed.
	dir := t.TempDir()
	running, printed := newBarrier(t, dir+"/running", agents), newBarrier(t, dir+"/printed", agents)
	p := newProject(t, running.wait()+printing(mb)+printed.wait()+"echo x >$CONVENE_STEP.txt\n"+answer,
		"workspace: {writable: ["+dir+"]}\nflows: {bench: {parallel: ["+strings.Repeat("worker, ", agents)+"]}}")
	peak := p.peakMemory(func() { running.openIfFull(); printed.openIfFull() }, "run", "--flow=bench", task)
	if calls := p.result().Usage.Calls; calls != agents {
		t.Fatalf("%d agents took %d calls", agents, calls)
	}
	under(60*mb+agents*6*mb, "crowd: 256 agents print 1 MB each", peak, quietMemory(t), "one quiet agent")
}

func TestFlood(t *testing.T) {
	p := newProject(t, printing(gb)+change+answer, "")
	peak := p.peakMemory(func() {}, "run", "--flow=single", task)
	under(100*mb, "flood: an agent prints 1 GB", peak, quietMemory(t), "one quiet agent")
}

func quietMemory(t *testing.T) size {
	return newProject(t, "sleep 1\n"+change+answer, "").peakMemory(func() {}, "run", "--flow=single", task)
}

// barrier holds agents on a named pipe, where waiting costs them no processor time.
type barrier struct {
	t      *testing.T
	pipe   *os.File
	agents int
}

func newBarrier(t *testing.T, path string, agents int) barrier {
	check(t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	t.Cleanup(func() { pipe.Close() })
	return barrier{t, pipe, agents}
}

func (b barrier) arrivals() string { return b.pipe.Name() + ".arrivals" }

// wait is the agent's side: it adds a line to the arrivals, and waits to be given one back.
func (b barrier) wait() string {
	return fmt.Sprintf("echo >>%s && read -r line <%s || exit\n", b.arrivals(), b.pipe.Name())
}

func (b barrier) openIfFull() {
	if lines, _ := os.ReadFile(b.arrivals()); len(lines) == b.agents {
		check(b.t, os.Remove(b.arrivals()))
		_, err := b.pipe.Write(lines)
		check(b.t, err)
	}
}
