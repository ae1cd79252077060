//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"convene/contracts"
	"convene/internal/sandbox"
	"convene/logs"
)

// grace is how long a process may outlive convene: two seconds, and as much again for a loaded machine.
const grace = 4 * time.Second

// audit follows every end of convene's process.
func (r *run) audit() {
	r.auditProcesses()
	r.auditCalls()
	r.auditCheckout()
}

func (r *run) auditProcesses() {
	began := time.Now()
	for alive := r.alive(); len(alive) > 0; alive = r.alive() {
		if r.sum.slowest = max(r.sum.slowest, time.Since(began)); time.Since(began) > grace {
			for _, process := range alive {
				r.fault(survivor, "%v", process)
			}
			r.t.FailNow() // or each later kill would count them again
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// alive adds convene's shims, which lack the environment that marks a machine's processes. Only Linux shows them.
func (r *run) alive() []sandbox.Survivor {
	alive := r.Survivors()
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if program, _ := os.Readlink(link); program == sandbox.Binary(r.t) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			alive = append(alive, sandbox.Survivor{PID: pid, Command: program})
		}
	}
	return alive
}

// ledger gives the lines of a page that the agents keep.
func (r *run) ledger(page string) []string {
	return strings.FieldsFunc(r.Read(filepath.Join(r.Tmp, page)), func(c rune) bool { return c == '\n' })
}

// auditCalls sets the launches that agents have noted against the replies that the journal had before.
func (r *run) auditCalls() {
	launches := map[string]int{}
	for _, call := range r.ledger("launches") {
		launches[call]++
	}
	for call, before := range r.finished {
		if launches[call] > before {
			r.fault(repeatedCall, "%s", call)
		}
	}
	if r.journal() == "" {
		return
	}
	for line := range strings.Lines(r.Read(r.journal())) {
		var e contracts.Event
		if strings.HasSuffix(line, "\n") && json.Unmarshal([]byte(line), &e) == nil && e.Reply != nil {
			if r.finished[string(e.Key)] = launches[string(e.Key)]; launches[string(e.Key)] == 0 {
				r.t.Errorf("%s has a reply, and no agent noted its launch", e.Key)
			}
		}
	}
}

func (r *run) auditCheckout() {
	before, now := r.checkout, r.fingerprint()
	all := maps.Clone(before)
	maps.Copy(all, now)
	for path := range all {
		if before[path] != now[path] {
			r.fault(changedCheckout, "%s", path)
		}
	}
	r.checkout = now
}

// convenes are the only places in a project where convene may write.
var convenes = []string{".convene", ".git/objects", ".git/refs/convene", ".git/refs/heads/convene", ".git/logs/refs/heads/convene"}

// fingerprint gives every other file, git's own among them.
func (r *run) fingerprint() map[string]string {
	files, project := map[string]string{}, os.DirFS(r.Project)
	must(r.t, fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(convenes, path) {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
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

// auditResult looks on the branch for every file that an agent wrote, each of which holds its own name.
func (r *run) auditResult(result logs.Result) {
	missed := r.ledger("lost")
	delivered := strings.Fields(r.Git("grep", "-h", "^work/", result.Branch, "--", "work"))
	for _, line := range r.ledger("written") {
		_, file, _ := strings.Cut(line, " ")
		if slices.Contains(missed, file) {
			r.fault(lostWork, "%s was missing when its attempt went on", file)
		} else if !slices.Contains(delivered, file) {
			r.fault(lostWork, "%s is missing from the result", file)
		}
	}
	if want := "convene/" + string(result.Run); result.Branch != want {
		r.fault(changedCheckout, "the result is on %s, and not on %s", result.Branch, want)
	}
}
