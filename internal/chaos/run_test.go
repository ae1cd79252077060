//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"convene/internal/sandbox"
	"convene/logs"
)

// run is one run of convene on a machine of its own.
type run struct {
	*sandbox.Machine
	t        *testing.T
	sum      *tally
	checkout map[string]string
	// finished gives each call whose reply has been seen in the journal, and its launches by then.
	finished map[string]int
}

func newRun(t *testing.T, sum *tally) *run {
	files := map[string]string{"edited.txt": "committed\n", "deleted.txt": "committed\n"}
	for _, name := range []string{"convene.yaml", "agent.sh", "test.sh"} {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		files[name] = string(content)
	}
	sandbox.Binary(t) // so that building it is no part of a run's time
	r := &run{Machine: sandbox.New(t, sandbox.Options{Files: files}), t: t, sum: sum, finished: map[string]int{}}
	r.Env = append(r.Env, "LEDGER="+r.Tmp)
	for _, page := range []string{"launches", "written", "lost"} {
		r.Write(filepath.Join(r.Tmp, page), "")
	}
	r.dirty()
	r.checkout = r.fingerprint()
	sum.runs++
	return r
}

// dirty leaves work in each place where a user keeps some.
func (r *run) dirty() {
	r.Write("edited.txt", "stashed\n")
	r.Git("stash")
	r.Write("edited.txt", "staged\n")
	r.Git("add", "edited.txt")
	r.Write("edited.txt", "unstaged\n")
	r.Write("untracked.txt", "untracked\n")
	must(r.t, os.Remove(filepath.Join(r.Project, "deleted.txt")))
}

// journal is "" until the run has begun.
func (r *run) journal() string {
	journals, _ := filepath.Glob(filepath.Join(r.Project, ".convene/runs/*/journal.jsonl"))
	return append(journals, "")[0]
}

func (r *run) command() []string {
	if r.journal() == "" {
		return []string{"run", "--json", "--flow", "nested", "Survive"}
	}
	return []string{"resume", "--json"}
}

// kill takes the run on for a while, and kills it. It reports false if convene ended first.
func (r *run) kill(after time.Duration, group bool) bool {
	output, err := os.Create(filepath.Join(r.Root, "output"))
	must(r.t, err)
	defer output.Close()
	cmd := r.Command(sandbox.Binary(r.t), r.command()...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
	must(r.t, cmd.Start())
	target := cmd.Process.Pid
	if group {
		target = -target
	}
	timer := time.AfterFunc(after, func() { _ = syscall.Kill(target, syscall.SIGKILL) }) // it may have just ended
	_ = cmd.Wait()                                                                       // the status says it all
	timer.Stop()

	killed := !cmd.ProcessState.Exited()
	if killed {
		if r.sum.kills++; group {
			r.sum.groupKills++
		}
	} else if !cmd.ProcessState.Success() {
		r.fault(unfinished, "%v\n%s", cmd.ProcessState, r.Read(output.Name()))
	}
	r.audit()
	return killed
}

// finish takes the run to its end, and gives the time that this took.
func (r *run) finish() time.Duration {
	began := time.Now()
	ended := r.Run(r.command()...)
	took := time.Since(began)
	r.audit()
	var result logs.Result
	if json.Unmarshal([]byte(ended.Stdout), &result) != nil || !result.Verified || result.SingleAgent {
		r.fault(unfinished, "%v", ended)
	} else {
		r.auditResult(result)
	}
	return took
}

func (r *run) fault(kind, format string, args ...any) {
	r.t.Helper()
	r.sum.faults[kind]++
	r.t.Errorf("%s: %s", kind, fmt.Sprintf(format, args...))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
