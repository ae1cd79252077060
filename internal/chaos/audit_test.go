//go:build chaos

package chaos

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"convene/contracts"
	"convene/internal/sandbox"
	"convene/logs"
)

// exitGrace is how long a process may outlive convene. git is left to finish, which a loaded machine can make slow, and
// the agents' children would stay for ten minutes.
const exitGrace = 30 * time.Second

// auditProcesses waits for every process of the run to exit, and ends the test if any outlasts exitGrace.
func (m *machine) auditProcesses() {
	began := time.Now()
	for {
		alive := m.liveProcesses()
		if len(alive) == 0 {
			return
		}
		waited := time.Since(began)
		m.scenario.slowestExit = max(m.scenario.slowestExit, waited)
		if waited > exitGrace {
			for _, process := range alive {
				m.violation(survivor, "%v", process)
			}
			m.t.FailNow() // or each later kill would count them again
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// liveProcesses returns the machine's survivors and convene's shims. Shims lack the machine's marker, so they are
// found by their executable, which works only on Linux.
func (m *machine) liveProcesses() []sandbox.Survivor {
	alive := m.Survivors()
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if program, _ := os.Readlink(link); program == m.convene {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			alive = append(alive, sandbox.Survivor{PID: pid, Command: program})
		}
	}
	return alive
}

// auditRepliesKept verifies that a power cut has lost no reply that convene had acted on. It may still have been
// flushing the last line that it wrote.
func (m *machine) auditRepliesKept(written []contracts.Event) {
	for i := len(m.events()); i < len(written)-1; i++ {
		if written[i].Reply != nil {
			m.violation(lostWork, "the reply to %s", written[i].Key)
		}
	}
}

// runAudit holds what must be so of a run whenever its process has ended.
type runAudit struct {
	*machine
	// checkout is the snapshot of the user's files from before the run.
	checkout map[string]string
	// launchesAtReply maps each call whose reply has been seen in the journal to its number of launches by then.
	launchesAtReply map[string]int
}

// finishRun starts a run, and resumes it after each interruption. It calls audit whenever convene has ended.
func (m *machine) finishRun(audit func(), start ...string) logs.Result {
	m.flush()
	a := runAudit{machine: m, checkout: m.snapshotCheckout(), launchesAtReply: map[string]int{}}
	for {
		ended, interrupted := m.disturb(soon, m.startOrResume(start...)...)
		a.auditCalls()
		a.auditCheckout()
		audit()
		if !interrupted {
			return m.verifiedResult(ended)
		}
		if m.t.Failed() {
			m.t.FailNow() // or each later kill would count the same again
		}
	}
}

// auditCalls verifies that no call was launched again after the journal had its reply.
func (a runAudit) auditCalls() {
	launches := map[string]int{}
	for _, call := range a.notes("launches") {
		launches[call]++
	}
	for call, before := range a.launchesAtReply {
		if launches[call] > before {
			a.violation(repeated, "the call %s", call)
		}
	}
	replied := a.repliedCalls()
	for i, call := range replied {
		if slices.Contains(replied[:i], call) {
			a.violation(repeated, "the call %s has two replies", call)
		}
		a.launchesAtReply[call] = launches[call]
		if launches[call] == 0 {
			a.t.Errorf("%s has a reply, and no agent noted its launch", call)
		}
	}
}

// repliedCalls returns the key of each call that has a reply in the journal.
func (m *machine) repliedCalls() []string {
	var calls []string
	for _, event := range m.events() {
		if event.Reply != nil {
			calls = append(calls, string(event.Key))
		}
	}
	return calls
}

// auditCheckout verifies that none of the user's files was added, changed or removed.
func (a runAudit) auditCheckout() {
	for _, path := range differences(a.checkout, a.snapshotCheckout()) {
		a.violation(changedCheckout, "%s", path)
	}
}

// differences returns the paths at which two sets of files differ.
func differences(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool {
		inA, isInA := a[path]
		inB, isInB := b[path]
		return inA == inB && isInA == isInB
	})
}

// conveneOwnedDirs are the only places in a project where convene may write.
var conveneOwnedDirs = []string{
	".convene", ".git/objects", ".git/refs/convene", ".git/refs/heads/convene", ".git/logs/refs/heads/convene",
}

// snapshotCheckout returns the mode, time and content of every file outside conveneOwnedDirs, git's own included.
func (m *machine) snapshotCheckout() map[string]string {
	files := map[string]string{}
	project := os.DirFS(m.Project)
	must(m.t, fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(conveneOwnedDirs, path) {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(project, path)
		files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(content))
		return err
	}))
	return files
}
