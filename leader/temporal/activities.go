package temporal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// activityInput is an attemptInput, a checkInput or a gitInput.
type activityInput interface{ location() configLocation }

type attemptInput struct {
	Config  configLocation
	Request worker.LaunchRequest
	// Workflow is where the launch reports its spending.
	Workflow string
	// HasRunTask means that the brief's task is the run's. It is left out, as it may be large and the config has it.
	HasRunTask bool
}

type checkInput struct {
	Config configLocation
	Check  contracts.Check
}

type gitInput struct {
	Config configLocation
	Op     contracts.GitOp
}

func (in attemptInput) location() configLocation { return in.Config }
func (in checkInput) location() configLocation   { return in.Config }
func (in gitInput) location() configLocation     { return in.Config }

// activityResult has one of Launch, Check and Git, by the kind of activity.
type activityResult struct {
	Launch worker.LaunchResult `json:"Report"`
	Check  contracts.CheckResult
	Git    contracts.GitResult
	// Bundle carries the logs, and keeps the new commits on the remote.
	Bundle contracts.Commit `json:",omitempty"`
}

// interruptedError is the error of an activity that was stopped, and that another machine can simply do again.
type interruptedError struct{ error }

// attempt makes one launch, and pushes what it made.
func (s *server) attempt(ctx context.Context, w *runWorker, in attemptInput) (activityResult, error) {
	request := in.Request
	call := &request.Call
	s.Log(fmt.Sprintf("%s %s: attempt %d by %s", in.Config.Run, call.Step, request.Attempt, call.Agent))
	if in.HasRunTask {
		call.Brief.Task = w.Spec.Task
	}
	if err := w.remote.Fetch(call.Commits()...); err != nil {
		return activityResult{}, err
	}
	if request.Relaunch {
		result, finished, err := w.recoverLastLaunch(in)
		if err != nil || finished {
			return result, err
		}
	}
	logDir, err := os.MkdirTemp("", "convene-launch-")
	if err != nil {
		return activityResult{}, err
	}
	defer os.RemoveAll(logDir)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	report := s.reportSpending(ctx, in)
	enforceLimits := func(progress contracts.Progress) {
		report(progress)
		// The scheduler stops it too, but later, and not while the server is out of reach.
		if request.OverLimit(progress.Usage) {
			stop()
		}
	}
	launch, err := leader.NewMachine(w.Worker, logs.Dir(logDir), s.warn).Attempt(ctx, request, enforceLimits)
	s.slots.releaseEarly()
	if err != nil {
		return activityResult{}, err
	}
	if len(launch.Reply.Answer) > maxAnswer {
		detail := fmt.Sprintf("on a cluster an answer may be %d KiB at most", maxAnswer>>10)
		launch.Reply.Answer = nil
		launch.Reply.Error = &contracts.AttemptError{Kind: contracts.InvalidAnswer, Detail: detail}
	}
	return w.pushLaunch(in, launch, readLogs(logDir, call.Step))
}

// pushLaunch pushes a launch's bundle: its logs, its result, and the commits of the files that it saved.
func (w *runWorker) pushLaunch(
	in attemptInput, launch worker.LaunchResult, files map[string]string,
) (activityResult, error) {
	result := activityResult{Launch: launch}
	files[resultFile] = string(contracts.JSON(result))
	saved := savedRef{ref: w.AttemptRef(in.Request)}
	if commit, found := w.Repo.Resolve(string(saved.ref)); found {
		saved.commit = commit
		files[savedFile] = saved.String()
	}
	commits := []contracts.Commit{launch.Reply.Commit, saved.commit, launch.Reply.Ignored}
	var err error
	result.Bundle, err = w.remote.PushBundle(launchRef(in, in.Request.Launch), files, commits...)
	return result, err
}

// recoverLastLaunch takes over what an attempt's earlier launches left on the remote. If the last one finished while
// the server was out of reach, it returns that result. Otherwise it restores the saved files, for a new launch.
func (w *runWorker) recoverLastLaunch(in attemptInput) (result activityResult, finished bool, err error) {
	for launch := in.Request.Launch - 1; launch > 0; launch-- {
		bundle, err := w.remote.FetchRef(launchRef(in, launch))
		if err != nil {
			return activityResult{}, false, err
		}
		if bundle == "" {
			continue
		}
		var earlier activityResult
		err = json.Unmarshal([]byte(w.Repo.ReadFile(bundle, resultFile)), &earlier)
		if err == nil && !earlier.Launch.Suspended {
			earlier.Bundle = bundle
			return earlier, true, nil
		}
		ref := w.AttemptRef(in.Request)
		refs := map[workspace.Ref]contracts.Commit{}
		if saved, found := parseSavedRef(w.Repo.ReadFile(bundle, savedFile)); found {
			refs[ref] = saved.commit
		}
		if ignored := earlier.Launch.Reply.Ignored; ignored != "" {
			refs[ref.Ignored()] = ignored
		}
		if len(refs) > 0 {
			return activityResult{}, false, w.Repo.SetRefs(refs)
		}
	}
	return activityResult{}, false, nil
}

// check runs checks, and pushes their log.
func (s *server) check(ctx context.Context, w *runWorker, in checkInput) (activityResult, error) {
	if err := w.remote.Fetch(in.Check.Commit, in.Check.Base, w.Spec.ReviewBase()); err != nil {
		return activityResult{}, err
	}
	logDir, err := os.MkdirTemp("", "convene-check-")
	if err != nil {
		return activityResult{}, err
	}
	defer os.RemoveAll(logDir)
	checked, err := leader.NewMachine(w.Worker, logs.Dir(logDir), s.warn).Check(ctx, in.Check)
	if err != nil {
		if ctx.Err() != nil {
			err = interruptedError{err}
		}
		return activityResult{}, err
	}
	result := activityResult{Check: checked}
	var originals []contracts.Commit // for the reviewer's machine
	if checked.TestEdits != nil {
		originals = checked.TestEdits.Originals
	}
	if files := readLogs(logDir, in.Check.Step); len(files) > 0 || len(originals) > 0 {
		ref := workspace.RunRef(in.Config.Run, filepath.Base(logDir))
		result.Bundle, err = w.remote.PushBundle(ref, files, originals...)
	}
	return result, err
}

// git does a pattern's git work, and pushes the commit that it makes.
func (*server) git(_ context.Context, w *runWorker, in gitInput) (activityResult, error) {
	inputs := []contracts.Commit{in.Op.Ours}
	for _, side := range in.Op.Theirs {
		inputs = append(inputs, side.Commit)
	}
	if err := w.remote.Fetch(inputs...); err != nil {
		return activityResult{}, err
	}
	done, err := w.Git(in.Op)
	if err != nil {
		return activityResult{}, err
	}
	result := activityResult{Git: done}
	if madeCommit := in.Op.Verb != contracts.Compare && !slices.Contains(inputs, done.Last()); madeCommit {
		ref := workspace.RunRef(in.Config.Run, "merged-"+rand.Text())
		result.Bundle, err = w.remote.PushBundle(ref, nil, done.Last())
	}
	return result, err
}
