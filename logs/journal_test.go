package logs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"convene/contracts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func note(seq int) contracts.Event {
	return contracts.Event{Seq: seq, Key: contracts.Key(fmt.Sprint(seq)), Note: &contracts.Note{Text: "é " + secret}}
}

// written gives a run of three events, and the lines of its journal.
func written(t *testing.T) (Dir, []string) {
	dir := RunDir(t.TempDir(), "run")
	spec := contracts.RunSpec{Version: contracts.JournalVersion, Task: secret}
	journal, _, err := Create(dir, maskerOf(secret), contracts.Event{Spec: &spec})
	must(t, err)
	for seq := 2; seq <= 3; seq++ {
		_, err = journal.Append(note(seq))
		must(t, err)
	}
	must(t, journal.Close())
	content, err := os.ReadFile(dir.Journal())
	must(t, err)
	return dir, strings.SplitAfter(string(content), "\n")
}

func TestTheJournalHoldsNoSecret(t *testing.T) {
	dir, lines := written(t)
	run, err := Read(dir)
	must(t, err)
	if run.Spec.Task != "***" || strings.Contains(strings.Join(lines, ""), secret) {
		t.Errorf("got %s", lines)
	}
}

func TestATornLastLineIsDropped(t *testing.T) {
	dir, lines := written(t)
	for size := range len(lines[2]) {
		must(t, os.WriteFile(dir.Journal(), []byte(lines[0]+lines[1]+lines[2][:size]), 0o600))
		journal, run, err := Open(dir)
		must(t, err)
		_, err = journal.Append(note(run.LastSeq + 1))
		must(t, err)
		must(t, journal.Close())
		run, err = Read(dir)
		if err != nil || run.LastSeq != 3 {
			t.Fatalf("torn after %d bytes: %d events, %v", size, run.LastSeq, err)
		}
	}
}

func TestOtherDamageIsAnError(t *testing.T) {
	dir, lines := written(t)
	for name, test := range map[string]struct{ content, want string }{
		"empty":             {"", "no first line"},
		"a torn first line": {lines[0][:20], "no first line"},
		"a torn middle":     {lines[0] + lines[1][:20] + lines[2], "damaged at line 2"},
		"zeros":             {lines[0] + "\x00\x00\n" + lines[2], "damaged at line 2"},
		"a missing line":    {lines[0] + lines[2], "damaged at line 2"},
		"a line twice":      {lines[0] + lines[1] + lines[1], "damaged at line 3"},
		"no run spec":       {`{"seq":1}` + "\n", "damaged at line 1"},
		"a newer format":    {`{"seq":1,"charter":{"version":999}}` + "\n", "newer convene"},
	} {
		must(t, os.WriteFile(dir.Journal(), []byte(test.content), 0o600))
		_, _, err := Open(dir)
		machineErr, ok := errors.AsType[*contracts.MachineError](err)
		if !ok || !strings.Contains(machineErr.Error(), test.want) {
			t.Errorf("%s: got %v", name, err)
		}
		if left, _ := os.ReadFile(dir.Journal()); string(left) != test.content {
			t.Errorf("%s: the journal was changed", name)
		}
	}
}

func TestARunHasOneOwner(t *testing.T) {
	dir, _ := written(t)
	journal, _, err := Open(dir)
	must(t, err)
	if _, _, err := Open(dir); !errors.Is(err, ErrLocked) || !dir.Live() {
		t.Errorf("a second owner got %v", err)
	}
	must(t, journal.Close())
	if dir.Live() {
		t.Error("the run is live with no owner")
	}
}

// Every pointer of an event is a kind of its own, which a line names by the same word as its content's key.
func TestEachEventSaysItsKind(t *testing.T) {
	for field := range reflect.TypeFor[contracts.Event]().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		var e contracts.Event
		reflect.ValueOf(&e).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if line := string(contracts.JSON(e)); !strings.Contains(line, fmt.Sprintf(`"kind":%q,%q:`, key, key)) {
			t.Errorf("%s: got %s", field.Name, line)
		}
	}
}

func TestAnUnknownKindOfEventIsPassedOver(t *testing.T) {
	dir, lines := written(t)
	unknown := `{"seq":2,"kind":"novel","step":"a","novel":{}}` + "\n"
	must(t, os.WriteFile(dir.Journal(), []byte(lines[0]+unknown+lines[2]), 0o600))
	run, err := Read(dir)
	if err != nil || run.LastSeq != 3 || len(run.Steps) > 0 {
		t.Errorf("got %d events, %d steps, %v", run.LastSeq, len(run.Steps), err)
	}
}

func TestAnAnswerStaysInTheInboxUntilItIsJournalled(t *testing.T) {
	run := NewRun(RunDir(t.TempDir(), "run"))
	question := contracts.Event{Key: "a#ask1", Question: &contracts.Question{Kind: contracts.AskText}}
	run.Apply(question)
	must(t, run.Dir.Post(question.AnswerWith("this one")))

	ctx, stop := context.WithCancel(t.Context())
	var answer contracts.Event
	run.Dir.WatchInbox(ctx, func(e contracts.Event) {
		answer = e
		stop()
	})
	must(t, run.UpdateFiles(contracts.Event{Execution: &contracts.Execution{}}))
	if posted := run.Dir.PostedAnswers(); len(posted) != 1 || *posted[0].Answer != "this one" {
		t.Fatalf("after a crash here, a resume would find %v", posted)
	}

	run.Apply(answer)
	must(t, run.UpdateFiles(answer))
	if posted := run.Dir.PostedAnswers(); posted != nil {
		t.Errorf("still there: %v", posted)
	}
}

func TestAResumeKeepsOnlyTheCancelsThatCameAfterItsLock(t *testing.T) {
	dir, _ := written(t)
	must(t, dir.Post(contracts.Event{Step: "before", Cancel: &struct{}{}}))
	journal, run, err := Open(dir)
	must(t, err)
	defer journal.Close()
	must(t, dir.Post(contracts.Event{Step: "after", Cancel: &struct{}{}}))

	must(t, run.UpdateFiles(contracts.Event{Execution: &contracts.Execution{}}))
	if left := dir.messages(); len(left) != 1 || left[0].event.Step != "after" {
		t.Errorf("the inbox holds %v", left)
	}
}
