package scheduler

import (
	"context"
	"time"

	"convene/contracts"
	"convene/leader/team"
	"convene/logs"
	"convene/worker"
)

// Machine carries effects out. Its methods are called from many goroutines.
type Machine interface {
	Attempt(context.Context, worker.LaunchRequest, func(contracts.Progress)) (worker.LaunchResult, error)
	Check(context.Context, contracts.Check) (contracts.CheckResult, error)
	Git(contracts.GitOp) (contracts.GitResult, error)
}

// Local runs one execution in this process.
type Local struct {
	machine Machine
	record  func(contracts.Event) error
	loop    *loop
	inbox   Inbox
	ended   chan struct{}
}

// NewLocal returns a scheduler that carries out effects on machine, and journals events with record.
func NewLocal(machine Machine, record func(contracts.Event) error) *Local {
	return &Local{machine: machine, record: record, loop: newLoop(), ended: make(chan struct{})}
}

// Run takes the run as far as it can go. Cancelling ctx cancels the run.
func (l *Local) Run(ctx context.Context, run *logs.Run, config Config) contracts.ExecutionEnd {
	stopWatching := context.AfterFunc(ctx, func() { l.Post(contracts.Event{Cancel: &struct{}{}}) })
	defer stopWatching()
	var end contracts.ExecutionEnd
	l.loop.run(func(c *coroutine) {
		defer close(l.ended)
		end = Run(localRuntime{l, c}, run, config, &l.inbox)
	})
	return end
}

// Post hands the execution an event for its Inbox. Any goroutine may call it.
func (l *Local) Post(e contracts.Event) {
	l.submit(func() { l.inbox.Events = append(l.inbox.Events, e) })
}

// Tools returns the scheduler as the tool server uses it.
func (l *Local) Tools() team.Scheduler {
	return toolScheduler{startBranch: func(body func(branch)) {
		l.submit(func() { l.inbox.toolRequests = append(l.inbox.toolRequests, body) })
	}}
}

// submit has the loop call f while no branch is running. It drops f if the execution has ended.
func (l *Local) submit(f func()) {
	select {
	case l.loop.callbacks <- f:
	case <-l.ended:
	}
}

// localRuntime is the Runtime of one branch of a Local.
type localRuntime struct {
	local     *Local
	coroutine *coroutine
}

func (r localRuntime) Go(body func(Runtime)) {
	r.local.loop.start(func(c *coroutine) { body(localRuntime{r.local, c}) })
}

func (r localRuntime) Await(deadline time.Time, ready func() bool) {
	r.coroutine.await(deadline, ready)
}

func (localRuntime) Now() time.Time { return time.Now() }

func (r localRuntime) Record(e contracts.Event) error {
	return r.local.record(e)
}

func (r localRuntime) Attempt(request worker.LaunchRequest, stop func() bool) (worker.LaunchResult, error) {
	onProgress := func(progress contracts.Progress) {
		r.local.submit(func() {
			// If the journal is broken, recording the attempt's result will find that out.
			_ = r.local.record(contracts.Event{Step: request.Call.Step, Progress: &progress})
		})
	}
	var result worker.LaunchResult
	var err error
	r.inGoroutine(stop, func(ctx context.Context) { result, err = r.local.machine.Attempt(ctx, request, onProgress) })
	return result, err
}

func (r localRuntime) Check(check contracts.Check, stop func() bool) (contracts.CheckResult, bool, error) {
	var result contracts.CheckResult
	var err error
	stopped := r.inGoroutine(stop, func(ctx context.Context) { result, err = r.local.machine.Check(ctx, check) })
	if stopped && err != nil {
		return result, true, nil
	}
	return result, false, err
}

func (r localRuntime) Git(op contracts.GitOp) (contracts.GitResult, error) {
	var result contracts.GitResult
	var err error
	r.inGoroutine(never, func(context.Context) { result, err = r.local.machine.Git(op) })
	return result, err
}

// inGoroutine waits for do while other branches run. It cancels do's context once stop reports true, and reports
// whether it did.
func (r localRuntime) inGoroutine(stop func() bool, do func(context.Context)) (stopped bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := false
	go func() {
		do(ctx)
		r.local.submit(func() { done = true })
	}()
	r.Await(noDeadline, func() bool { return done || stop() })
	if done {
		return false
	}
	cancel()
	r.Await(noDeadline, func() bool { return done })
	return true
}
