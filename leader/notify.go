package leader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker/process"
)

const (
	notifyTimeout = 30 * time.Second
	// maxNotifyOutput is how much of a failed command's output its warning has.
	maxNotifyOutput = 500

	notifyRunVariable  = "CONVENE_NOTIFY_RUN"
	notifyStepVariable = "CONVENE_NOTIFY_STEP"
)

// notifier runs the config's `notify` command for one execution: for each question while the run goes on, and for the
// stop. A question that pauses the run is told with the stop.
type notifier struct {
	command, dir string
	masker       *logs.Masker
	warn         func(error)
	// attended says that no question pauses the run.
	attended bool

	// untold are the keys of this execution's questions for which the command has not run.
	untold map[contracts.Key]bool
	// limitedUntil is when the latest wait for a rate limit ends.
	limitedUntil time.Time

	running sync.WaitGroup
	// interrupted ends the commands before their time is up.
	interrupted context.Context
	interrupt   context.CancelCauseFunc
}

// startNotifier has the execution's events watched, unless it has no command to run. A rebase has none, since the user
// is waiting for it.
func (e *Execution) startNotifier(attended bool) {
	cfg := e.settings.config
	if cfg.Notify == "" || e.isRebase() {
		return
	}
	n := &notifier{
		command:  cfg.Notify,
		dir:      filepath.Join(e.project.checkout.Root, cfg.Dir),
		masker:   e.settings.masker,
		warn:     e.project.options.Warn,
		attended: attended,
		untold:   map[contracts.Key]bool{},
	}
	n.interrupted, n.interrupt = context.WithCancelCause(context.Background())
	e.notifier = n
	e.recorder.observers = append(e.recorder.observers, n.observe)
}

// Notify tells the config's `notify` command that the run has stopped, and waits for each of its processes to end.
// Call it after Run, which has released the run for that command to use. Cancelling ctx ends them at once.
func (e *Execution) Notify(ctx context.Context) {
	n := e.notifier
	if n == nil {
		return
	}
	stopWatching := context.AfterFunc(ctx, func() { n.interrupt(errors.New("it was interrupted")) })
	defer stopWatching()
	if !pausedForOpenedStep(e.State()) { // the user is there
		n.start(e.State().Result(), "")
	}
	n.running.Wait()
}

func pausedForOpenedStep(run *logs.Run) bool {
	return run.End != nil && run.End.Reason == contracts.NeedsAnswer && slices.Contains(run.OpenedSteps(), run.End.Step)
}

// observe takes in an event that run has just applied.
func (n *notifier) observe(run *logs.Run, event contracts.Event) {
	if event.Question != nil && event.Question.Kind != contracts.AskOpened {
		n.untold[event.Key] = true
	}
	if blocker := event.Blocker; blocker != nil && blocker.Until.After(n.limitedUntil) {
		n.limitedUntil = blocker.Until
	}
	if len(n.untold) == 0 || run.End != nil {
		return
	}
	goesOn := n.attended || n.limitedUntil.After(event.Time) || run.WorksBesideQuestions()
	if !goesOn {
		return
	}
	live := *run // as other processes see it
	live.Live = true
	for _, question := range run.QuestionsForUser() {
		if n.untold[question.Key] {
			n.start(live.Result(), question.Step)
		}
	}
	clear(n.untold)
}

// start runs the command in the background. asker is empty if the run has stopped.
func (n *notifier) start(result logs.Result, asker contracts.StepID) {
	input := textutil.SanitizeJSON(logs.IndentJSON(result))
	// The trap gives a job that the command leaves in the background its time too.
	cmd := exec.Command("/bin/sh", "-c", "trap wait EXIT; "+n.command)
	cmd.Dir = n.dir
	cmd.Env = append(cmd.Environ(), notifyRunVariable+"="+string(result.Run), notifyStepVariable+"="+string(asker))
	n.running.Go(func() {
		tooSlow := fmt.Errorf("it did not finish in %s, and was ended", notifyTimeout)
		ctx, cancel := context.WithTimeoutCause(n.interrupted, notifyTimeout, tooSlow)
		defer cancel()
		output, err := process.RunGroup(ctx, cmd, input)
		if err == nil {
			return
		}
		printed := textutil.Tail(n.masker.Mask(output.Stdout+output.Stderr), maxNotifyOutput)
		n.warn(errors.New(strings.TrimSpace(fmt.Sprintf("the notify command failed: %v\n%s", err, printed))))
	})
}

// LeaveNotify reports whether a `notify` command has started this process. If so, it keeps what this process starts,
// such as git or a run in the background, from being taken for a part of that command and ended with it.
func LeaveNotify() (wasInside bool) {
	if os.Getenv(notifyRunVariable) == "" {
		return false
	}
	for _, name := range []string{notifyRunVariable, notifyStepVariable, process.MarkerVariable} {
		_ = os.Unsetenv(name) // only an invalid name fails
	}
	return true
}
