package scheduler

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"convene/contracts"
	"convene/logs"
)

// A journal may be cut at any byte: a resume reaches the same end, and repeats no finished call.
func TestResumeFromAnyByte(t *testing.T) {
	if _, err := os.Stat("/dev/shm"); err == nil {
		t.Setenv("TMPDIR", "/dev/shm") // on a disk, nine tenths of the time go on syncing
	}
	root := t.TempDir()
	masker := logs.NewMasker(nil, nil)
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t)
		w := drawWorld(t)
		temp, err := os.MkdirTemp(root, "")
		must(t, err)
		defer os.RemoveAll(temp)
		dir := logs.RunDir(temp, config.Spec.Run)

		rapid.SyncTest(t, func(t *rapid.T) {
			journal, _, err := logs.Create(dir, masker, contracts.Event{Spec: &config.Spec})
			must(t, err)
			must(t, journal.Close())
			const executions = 4
			whole := resumeToTheEnd(t, dir, config, w, executions)
			if whole.End.Resumable() {
				t.Skip("it has no end to compare with, since each resume grants more attempts")
			}

			content, err := os.ReadFile(dir.Journal())
			must(t, err)
			head := bytes.IndexByte(content, '\n') + 1 // a journal appears with its first line whole
			must(t, os.Truncate(dir.Journal(), int64(head+w.draw(len(content)-head, "cut"))))
			w.timing++
			resumed := resumeToTheEnd(t, dir, config, w, executions)

			if !reflect.DeepEqual(resumed.End, whole.End) || resumed.Usage.Calls != whole.Usage.Calls {
				t.Fatalf("ended after %d calls as %+v\nand uncut after %d as %+v",
					resumed.Usage.Calls, resumed.End, whole.Usage.Calls, whole.End)
			}
			requireNoRepeat(t, dir)
			if saidItDiverged(resumed) {
				t.Fatalf("a faithful replay says that it diverged")
			}
		})
	})
}

// resumeToTheEnd takes up the run on disk as a resume does, until it is over or the executions run out.
func resumeToTheEnd(t tester, dir logs.Dir, config Config, w *world, executions int) *logs.Run {
	for {
		journal, run, err := logs.Open(dir)
		must(t, err)
		record := func(e contracts.Event) error {
			e.Seq = run.LastSeq + 1
			e.Time = time.Now()
			e, err := journal.Append(e)
			run.Apply(e)
			return err
		}
		executions--
		if executions < 0 || run.End != nil && !run.End.Resumable() {
			journal.Close()
			return run
		}
		must(t, Begin(run, contracts.Execution{}, w.answers(run.QuestionsForUser()), record))
		end := NewLocal(w, record).Run(context.Background(), run, config)
		must(t, record(contracts.Event{End: &end}))
		journal.Close()
		if end.Outcome == contracts.Errored {
			t.Fatalf("%s", end.Summary)
		}
	}
}

func requireNoRepeat(t tester, dir logs.Dir) {
	content, err := os.ReadFile(dir.Journal())
	must(t, err)
	finished := map[contracts.Key]bool{}
	for line := range bytes.Lines(content) {
		var e contracts.Event
		must(t, json.Unmarshal(line, &e))
		if e.Launch != nil && finished[e.Key] {
			t.Fatalf("%s was launched again after its reply", e.Key)
		}
		finished[e.Key] = finished[e.Key] || e.Reply != nil
	}
}
