package leader

import (
	"context"
	"fmt"
	"sync"
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// Leader owns one run for one sitting.
type Leader struct {
	*Setup
	Run     *logs.Run
	journal *logs.Journal
	resumed bool
}

// Lead takes the run as far as it can go, delivers what there is, and gives the run up.
func (l *Leader) Lead(ctx context.Context, attended bool) {
	defer l.Close()
	ending := l.conduct(ctx, attended)
	err := l.deliver(&ending)
	if err == nil && ending.Outcome == contracts.Done {
		err = l.learn()
	}
	if err != nil {
		ending = contracts.Ending{Outcome: contracts.Errored, Summary: fmt.Sprintf("deliver the result: %v", err)}
	}
	if err := l.record(contracts.Event{Ending: &ending}); err != nil {
		if ending.Outcome != contracts.Errored {
			ending = contracts.Ending{Outcome: contracts.Errored, Summary: err.Error()}
		}
		l.Run.Apply(contracts.Event{Seq: l.Run.Events, Time: time.Now(), Ending: &ending})
	}
}

// Close gives the run up without taking it further.
func (l *Leader) Close() { _ = l.journal.Close() } // every line that matters was synced

func (l *Leader) conduct(ctx context.Context, attended bool) contracts.Ending {
	w := worker.New(l.Worker)
	defer w.Close()
	if l.resumed {
		if err := w.Recover(); err != nil {
			return contracts.Ending{Outcome: contracts.Errored, Summary: fmt.Sprintf("save the files of interrupted calls: %v", err)}
		}
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	sitting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	mail := make(chan func(*Inbox))
	post := func(deliver func(*Inbox)) {
		select {
		case mail <- deliver:
		case <-sitting.Done(): // a sender sees that nobody took it
		}
	}
	go func(dir logs.Dir) {
		for range dir.WatchInbox(sitting) {
			for _, e := range dir.Collect() {
				post(letter(e))
			}
		}
	}(l.Run.Dir)
	desk := errands{func(branch func(host)) { post(func(inbox *Inbox) { inbox.branches = append(inbox.branches, branch) }) }}
	if err := l.openDesk(sitting, w, desk, &helpers); err != nil {
		return contracts.Ending{Outcome: contracts.Errored, Summary: fmt.Sprintf("serve the team's tools: %v", err)}
	}
	return conductHere(ctx, l.Run, l.terms(attended), l.machine(w), l.record, mail)
}

func (l *Leader) record(e contracts.Event) error {
	e.Seq, e.Time = l.Run.Events+1, time.Now()
	e, err := l.journal.Append(e)
	if err != nil {
		return err
	}
	l.Run.Apply(e)
	return l.Run.Narrate(e)
}

// deliver puts the run's best work on its branch.
func (l *Leader) deliver(ending *contracts.Ending) error {
	if ending.Commit == "" {
		return nil
	}
	repo, charter := l.Worker.Repo, l.Worker.Charter
	deltas, err := repo.Compare(charter.Origin(), ending.Commit)
	if err != nil || len(deltas) == 0 {
		return err
	}
	ending.Change = deltas.Change()
	if err := repo.Keep(workspace.RunRef(charter.Run, "result"), ending.Commit); err != nil || charter.Branch == "" {
		return err
	}
	before := contracts.Ending{Branch: charter.Branch}
	if l.Run.Delivered != nil {
		before = *l.Run.Delivered
	}
	ending.Branch, err = repo.Deliver(before.Branch, ending.Commit, before.Commit)
	return err
}
