package leader

import (
	"os"
	"testing"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

func TestCancelRestoresAJournalThatWasJustDeleted(t *testing.T) {
	project := &Project{
		checkout: workspace.Project{Root: t.TempDir()},
		options:  Options{Warn: func(err error) { t.Error(err) }},
	}
	spec := contracts.RunSpec{Version: contracts.JournalVersion, Run: "task-0000"}
	dir := logs.RunDir(project.checkout.RecordsPath(), spec.Run)
	created, err := project.createRecorder(dir, logs.NewMasker(nil, nil), contracts.Event{Spec: &spec})
	if err != nil {
		t.Fatal(err)
	}
	created.close()

	recorder, err := project.openRecorder(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer recorder.close()
	if err := os.RemoveAll(project.checkout.RecordsPath()); err != nil {
		t.Fatal(err)
	}
	if err := recordCancelled(recorder); err != nil {
		t.Fatal(err)
	}

	run, err := logs.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if run.Outcome() != contracts.Cancelled {
		t.Errorf("the run is %s, want cancelled", run.Outcome())
	}
}
