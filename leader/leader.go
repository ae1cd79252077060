package leader

import (
	"context"
	"errors"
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
	// Attached says that the sitting was going on in a cluster already.
	Attached bool
}

// Lead takes the run as far as it can go, delivers what there is, and gives the run up.
func (l *Leader) Lead(ctx context.Context, attended bool) {
	defer l.Worker.Repo.Close()
	var ending contracts.Ending
	over := true
	if l.cluster == nil {
		ending = l.conduct(ctx, attended)
	} else {
		ending, over = l.conductThere(ctx, attended)
	}
	if over {
		ending, over = l.end(ending)
	}
	if l.Close(); !over {
		l.Run.Apply(contracts.Event{Seq: l.Run.Events, Time: time.Now(), Ending: &ending})
	}
}

// end delivers the work and records the ending. It reports false if the journal would not take it.
func (l *Leader) end(ending contracts.Ending) (contracts.Ending, bool) {
	err := l.deliver(&ending)
	if err == nil && ending.Outcome == contracts.Done {
		err = l.learn()
	}
	if err != nil {
		ending = contracts.Ending{Outcome: contracts.Errored, Summary: fmt.Sprintf("deliver the result: %v", err)}
	}
	err = l.record(contracts.Event{Ending: &ending})
	if err != nil && ending.Outcome != contracts.Errored {
		ending = contracts.Ending{Outcome: contracts.Errored, Summary: err.Error()}
	}
	return ending, err == nil
}

// Close gives the run up without taking it further.
func (l *Leader) Close() {
	if l.Setup != nil && l.cluster != nil {
		l.cluster.Close(l.Run)
	}
	_ = l.journal.Close() // every line that matters was synced
}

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
	go collect(sitting, l.Run.Dir, func(e contracts.Event) { post(letter(e)) })
	desk := errands{func(branch func(host)) { post(func(inbox *Inbox) { inbox.branches = append(inbox.branches, branch) }) }}
	if err := l.openDesk(sitting, w, desk, &helpers); err != nil {
		return contracts.Ending{Outcome: contracts.Errored, Summary: fmt.Sprintf("serve the team's tools: %v", err)}
	}
	return conductHere(ctx, l.Run, l.terms(attended), NewMachine(w, l.Run.Dir), l.record, mail)
}

// collect passes on what other processes post to the run, until ctx ends.
func collect(ctx context.Context, dir logs.Dir, pass func(contracts.Event)) {
	for range dir.WatchInbox(ctx) {
		for _, e := range dir.Collect() {
			pass(e)
		}
	}
}

func (l *Leader) record(e contracts.Event) error {
	e.Seq, e.Time = l.Run.Events+1, time.Now()
	return l.append(e)
}

func (l *Leader) append(e contracts.Event) error {
	if l.journal.Deleted() {
		if err := errors.Join(l.Worker.Repo.MakeRecords(), l.journal.Restore(l.Run.Dir)); err != nil {
			return fmt.Errorf("the journal was deleted, and cannot be put back: %w", err)
		}
	}
	e, err := l.journal.Append(e)
	if err != nil {
		return err
	}
	l.Run.Apply(e)
	return l.Run.Narrate(e)
}

// deliver puts the run's best work on its branch.
func (l *Leader) deliver(ending *contracts.Ending) error {
	repo, charter := l.Worker.Repo, l.Worker.Charter
	if ending.Commit == "" || !charter.Edits(charter.Flow) {
		return nil
	}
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
