package leader

import (
	"context"
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
)

// Machine carries effects out. Its methods are called from many goroutines.
type Machine interface {
	Attempt(ctx context.Context, job worker.Job, progress func(contracts.Progress)) (worker.Report, error)
	Check(ctx context.Context, check contracts.Check) (contracts.Verdict, error)
	Git(contracts.GitOp) (contracts.GitResult, error)
	// Forget says that a step is over.
	Forget(contracts.StepID)
}

// embedded is the Runtime that needs nothing but this process.
type embedded struct {
	*branch
	machine Machine
	record  func(contracts.Event) error
}

// conductHere conducts a run in this process. Cancelling ctx cancels the run.
func conductHere(ctx context.Context, run *logs.Run, terms Terms, machine Machine, record func(contracts.Event) error, mail <-chan func(*Inbox)) (ending contracts.Ending) {
	l, inbox, over := newLoop(), &Inbox{}, make(chan struct{})
	l.all.Go(func() {
		for cancelled := ctx.Done(); ; {
			var deliver func(*Inbox)
			select {
			case deliver = <-mail:
			case <-cancelled:
				deliver, cancelled = letter(contracts.Event{Cancel: &struct{}{}}), nil
			case <-over:
				return
			}
			select {
			case l.news <- func() { deliver(inbox) }:
			case <-over:
			}
		}
	})
	l.run(func(b *branch) {
		defer close(over)
		ending = Conduct(embedded{b, machine, record}, run, terms, inbox)
	})
	return ending
}

func letter(e contracts.Event) func(*Inbox) {
	return func(inbox *Inbox) { inbox.Events = append(inbox.Events, e) }
}

func (e embedded) Go(body func(Runtime)) {
	e.start(func(b *branch) { body(embedded{b, e.machine, e.record}) })
}

func (e embedded) Await(deadline time.Time, ready func() bool) { e.await(deadline, ready) }

func (embedded) Now() time.Time { return time.Now() }

func (e embedded) Record(event contracts.Event) error {
	if event.Note != nil && event.Note.Status.Over() {
		e.machine.Forget(event.Step)
	}
	return e.record(event)
}

// aside does something in a goroutine while other branches run, and cancels it once stop reports true.
func (e embedded) aside(stop func() bool, do func(context.Context)) (stopped bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := false
	go func() {
		do(ctx)
		e.news <- func() { done = true }
	}()
	if e.await(time.Time{}, func() bool { return done || stop() }); done {
		return false
	}
	cancel()
	e.await(time.Time{}, func() bool { return done })
	return true
}

func (e embedded) Attempt(job worker.Job, stop func() bool) (report worker.Report, err error) {
	progress := func(p contracts.Progress) {
		// If the journal is broken, the attempt's result will find that out.
		e.news <- func() { _ = e.record(contracts.Event{Step: job.Call.Step, Progress: &p}) }
	}
	e.aside(stop, func(ctx context.Context) { report, err = e.machine.Attempt(ctx, job, progress) })
	return report, err
}

func (e embedded) Check(check contracts.Check, stop func() bool) (verdict contracts.Verdict, stopped bool, err error) {
	if e.aside(stop, func(ctx context.Context) { verdict, err = e.machine.Check(ctx, check) }) && err != nil {
		return verdict, true, nil
	}
	return verdict, false, err
}

func (e embedded) Git(op contracts.GitOp) (result contracts.GitResult, err error) {
	e.aside(func() bool { return false }, func(context.Context) { result, err = e.machine.Git(op) })
	return result, err
}
