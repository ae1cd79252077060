package leader

import (
	"cmp"
	"errors"
	"fmt"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// ErrOver means that a resume can take the run no further.
var ErrOver = errors.New("the run is over")

// Resume takes a run over for another sitting. Flags that are set replace the run's own.
func Resume(project workspace.Project, dir logs.Dir, flags contracts.Flags, dial Dialer, answers ...contracts.Event) (*Leader, error) {
	journal, run, err := logs.Own(dir)
	if err != nil {
		return nil, err
	}
	l := &Leader{Run: run, journal: journal, resumed: true}
	if err := l.sitAgain(project, flags, dial, answers); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Cancel ends a run that has no process, as if it had been stopped.
func Cancel(dir logs.Dir) (*logs.Run, error) {
	journal, run, err := logs.Own(dir)
	if err != nil {
		return nil, err
	}
	l := &Leader{Run: run, journal: journal}
	defer l.Close()
	paused := cmp.Or(run.Ending, &contracts.Ending{})
	ending := &contracts.Ending{Outcome: contracts.Cancelled, Step: paused.Step, Held: paused.Held}
	return run, contracts.Broken(l.append(contracts.Event{Seq: run.Events + 1, Time: run.Last, Ending: ending}))
}

func (l *Leader) sitAgain(project workspace.Project, given contracts.Flags, dial Dialer, answers []contracts.Event) error {
	if l.Run.Ending != nil && !l.Run.Ending.Resumable() {
		// A crash may have come between the ending and result.json.
		return cmp.Or(contracts.Broken(l.Run.WriteResult()), ErrOver)
	}
	old := l.Run.Sitting.Flags
	flags := contracts.Flags{
		Config: cmp.Or(given.Config, old.Config), Agent: old.Agent, Checks: cmp.Or(given.Checks, old.Checks),
		Budget: cmp.Or(given.Budget, old.Budget), Timeout: cmp.Or(given.Timeout, old.Timeout), Jobs: cmp.Or(given.Jobs, old.Jobs),
	}
	project.Folder = l.Run.Charter.Folder
	cfg, err := LoadConfig(project, flags)
	if err != nil {
		return err
	}
	repo, err := project.Open()
	if err != nil {
		return contracts.Broken(err)
	}
	if _, found := repo.Resolve(string(l.Run.Charter.Base)); !found {
		return contracts.Broken(fmt.Errorf("this repository no longer has the run's base, %s", l.Run.Charter.Base.Short()))
	}
	l.Setup = newSetup(repo, cfg, l.Run.Charter, flags)
	if err := l.connect(dial); err != nil {
		return err
	}
	l.journal.MaskWith(l.masker)
	if err := l.attach(given, answers); err != nil || l.Attached {
		return err
	}
	if err := l.staffed(); err != nil {
		return err
	}
	return contracts.Broken(l.reopen(answers))
}

// reopen records the new sitting, and what releases the steps that were waiting.
func (l *Leader) reopen(answers []contracts.Event) error {
	// An answer left in the inbox still counts, but a cancel was meant for a process that is gone.
	answers = append(l.Run.Dir.Collect(), answers...)
	for _, open := range l.Run.Open {
		if open.Question.Kind == contracts.AskRetry {
			answers = append(answers, contracts.Event{Step: open.Step, Key: open.Key, Answer: new("")})
		}
	}
	err := l.record(contracts.Event{Sitting: &l.Sitting})
	for _, e := range answers {
		if err == nil && e.Answer != nil && l.Run.IsOpen(e.Key) {
			err = l.record(e)
		}
	}
	return err
}
