package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"convene/contracts"
	"convene/worker/agents"
	"convene/worker/detect"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// LaunchRequest asks for one launch of an attempt.
type LaunchRequest struct {
	Call contracts.Call
	// Attempt is the attempt's number in its step.
	Attempt int
	// Launch is the launch's number in its step.
	Launch int
	// Relaunch says that the attempt was suspended or interrupted, and goes on from the files that it left.
	Relaunch bool
	// HeldWorkspaces are left alone, since other branches may go on with a conversation in them.
	HeldWorkspaces []string
	// BudgetLeft and TokensLeft, if set, are what is left of the limits.
	BudgetLeft *float64
	TokensLeft int64
	// BaseFailure is a check that failed before any work was done. The brief mentions it.
	BaseFailure *contracts.CheckRun
	// Cached says that no process is to start. A machine then looks for a reply in other runs, and returns a
	// Suspended result if there is none.
	Cached bool
	// HumanAnswer is a person's answer, when the agent is the human.
	HumanAnswer *string
	// Opened says that no agent is to start, since the user has opened the step.
	Opened *Opened `json:",omitempty"`
}

// OverLimit reports whether a launch with this usage has used up its budget or its tokens.
func (r LaunchRequest) OverLimit(usage contracts.Usage) bool {
	overBudget := r.BudgetLeft != nil && usage.Dollars() >= *r.BudgetLeft
	overTokens := r.TokensLeft > 0 && usage.Tokens() >= r.TokensLeft
	return overBudget || overTokens
}

// LaunchResult is how a launch ended. It is stored as JSON in a workspace's lease, so its field names must stay.
type LaunchResult struct {
	Reply contracts.Reply
	// Launch is the number of the launch that got the reply. It is an earlier one if the result was recovered.
	Launch int `json:",omitempty"`
	// Suspended says that the attempt is not over: it was stopped, it met Blocker, or it waits for a person.
	Suspended bool
	Blocker   *contracts.Blocker
	// HumanDir is where a person may do the work.
	HumanDir string
}

// attempt is one try of a call, in its workspace.
type attempt struct {
	*Worker
	request LaunchRequest
	call    contracts.Call
	agent   contracts.Agent
	ref     workspace.Ref // where its files are saved
	sink    Sink
	// changedSoFar asks git once, when it is first called.
	changedSoFar func() ([]string, error)
	servers      agents.UserServers // read just before the first launch
	// ignored holds the new, ignored files that an earlier launch left, if it left any.
	ignored contracts.Commit
	// noLongerTracked are the files that an earlier launch took out of git.
	noLongerTracked []string

	ws    *workspace.Workspace // nil until one is acquired
	shell *shell.Shell         // nil until the workspace is prepared
	// guidance is what the workspace was given to instruct and restrict the CLI.
	guidance suppliedGuidance
	// sparesAt is the commit at which this attempt has had spare workspaces prepared, if it has.
	sparesAt contracts.Commit
}

// Attempt launches an agent, and saves the files that it leaves however it ends.
// What goes wrong with the agent is in the result. An error is the machine's.
func (w *Worker) Attempt(ctx context.Context, request LaunchRequest, sink Sink) (LaunchResult, error) {
	a := w.newAttempt(request, sink)
	result, err := a.run(ctx)
	if a.ws != nil {
		a.agentPool.Release(a.ws)
	}
	a.stopOutdatedSpares(result.Reply.Commit)
	return result, err
}

func (w *Worker) newAttempt(request LaunchRequest, sink Sink) *attempt {
	call := request.Call
	return &attempt{
		Worker:       w,
		request:      request,
		call:         call,
		agent:        limitToParent(w.Agents[call.Agent], call.Subcall),
		ref:          w.AttemptRef(request),
		sink:         sink,
		changedSoFar: sync.OnceValues(func() ([]string, error) { return w.changedFiles(call.Brief.SoFar) }),
	}
}

// run does the whole attempt. Where it returns without calling finish, the lease stays, so that a relaunch or
// Recover can save the files.
func (a *attempt) run(ctx context.Context) (LaunchResult, error) {
	if a.request.Opened != nil {
		return a.runOpened(ctx)
	}
	files := a.call.Files
	if a.request.Relaunch {
		result, finished, err := a.recoverResult()
		if err != nil {
			return LaunchResult{}, err
		}
		if finished {
			return a.finish(ctx, result)
		}
		files, err = a.recoverFiles()
		if err != nil {
			return LaunchResult{}, err
		}
	}

	if missing := a.checker.MissingHooks(); missing != nil {
		return a.notStarted(new(missing.Blocker())), nil
	}
	failedSetup, err := a.prepareWorkspace(ctx, files)
	switch {
	case errors.Is(err, context.Canceled):
		return a.notStarted(nil), nil
	case err != nil:
		return LaunchResult{}, err
	case failedSetup != nil:
		return a.notStarted(new(failedSetup.Blocker())), nil
	}
	if a.call.Agent == contracts.Human && a.request.HumanAnswer == nil {
		return a.waitForHuman()
	}
	if a.call.Role == contracts.RolePlan {
		a.prepareSpares(files)
	}

	result, err := a.getAnswer(ctx)
	if err != nil {
		a.ws.MarkDirty()
		return LaunchResult{}, err
	}
	if !result.Suspended {
		result.Reply.Heard = a.heard()
		// This is for recoverResult. If it fails, a crash before the files are saved costs one more launch.
		_ = a.ws.SetLease(a.ws.Lease().Finished(a.ref, contracts.JSON(result)))
	}
	return a.finish(ctx, result)
}

// recoverResult looks for a launch of this attempt that finished just before a crash, with its files not yet saved.
// If there is one, the attempt takes over its workspace.
func (a *attempt) recoverResult() (result LaunchResult, finished bool, err error) {
	workspaces, err := a.agentPool.AcquireAbandoned(func(lease workspace.Lease) bool {
		return lease.Ref == a.ref && lease.TrustedResult() != nil
	})
	if len(workspaces) == 0 {
		return LaunchResult{}, false, err
	}
	a.ws = workspaces[0]
	if err := json.Unmarshal(a.ws.Lease().TrustedResult(), &result); err != nil {
		return LaunchResult{}, false, err
	}
	return result, true, nil
}

// recoverFiles returns the commit that a relaunch starts from: what an earlier launch left, or else the call's files.
func (a *attempt) recoverFiles() (contracts.Commit, error) {
	err := a.saveAbandoned(a.agentPool, func(lease workspace.Lease) bool { return lease.Ref == a.ref })
	if err != nil {
		return "", err
	}
	a.ignored, _ = a.Repo.Resolve(string(a.ref.Ignored()))
	saved, _ := a.Repo.Resolve(string(a.ref))
	files := cmp.Or(saved, a.call.Files)
	a.noLongerTracked, err = a.Repo.UntrackedBetween(a.call.Files, files)
	return files, err
}

// prepareWorkspace acquires a workspace, fills it with files and leases it.
// If a set-up command fails so that the agent cannot start, it returns that command's run.
func (a *attempt) prepareWorkspace(ctx context.Context, files contracts.Commit) (*contracts.CheckRun, error) {
	done := a.showSlowSetup()
	defer done()
	mayEdit := a.call.Access != contracts.Read
	if mayEdit { // so that the brief need not wait for these
		go a.subjects()
		go a.changedSoFar() //nolint:errcheck // the brief gets the error
	}
	ws, err := a.acquireWorkspace(ctx, files)
	if err != nil {
		return nil, err
	}
	a.ws = ws
	a.shell = a.shells.For(ws, a.sink)
	if err := a.shell.Checkout(files); err != nil {
		return nil, err
	}
	if mayEdit {
		failedSetup, err := a.setUp(ctx, files)
		if err != nil || failedSetup != nil {
			return failedSetup, err
		}
	}
	if a.ignored != "" {
		if err := ws.RestoreIgnored(a.ignored); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(a.startDir(), 0o755); err != nil {
		return nil, err
	}
	if err := a.supplyAttachments(); err != nil {
		return nil, err
	}

	lease := a.shell.Lease()
	lease.From = files
	if a.request.Opened != nil {
		lease.Opened = contracts.JSON(a.request) // a Visit supplies the guidance, if it starts a CLI
	} else if err := a.supplyGuidance(); err != nil {
		return nil, err
	}
	lease.ForHuman = a.call.Agent == contracts.Human || a.request.Opened != nil
	if mayEdit || lease.ForHuman {
		lease.Ref = a.ref
	}
	return nil, ws.SetLease(lease)
}

// setUp runs set-up, and returns the command that failed. If the work so far changed a manifest, that may be the
// cause and only an agent can fix it. The failure is then ignored, and the agent starts without set-up. So does
// a user who opens the step, whatever the cause.
func (a *attempt) setUp(ctx context.Context, files contracts.Commit) (*contracts.CheckRun, error) {
	failed, err := a.shell.SetUp(ctx, files)
	if err != nil || failed == nil {
		return nil, err
	}
	changes, err := a.Repo.Compare(a.Spec.Base, files)
	if err != nil {
		return nil, err
	}
	if a.request.Opened == nil && !slices.ContainsFunc(changes.Paths(), detect.IsManifest) {
		return failed, nil
	}
	return nil, a.shell.Checkout(files) // removes what set-up half made
}

// notStarted is the result of an attempt that was stopped or blocked before its launch.
func (a *attempt) notStarted(blocker *contracts.Blocker) LaunchResult {
	return LaunchResult{
		Reply:     contracts.Reply{Agent: a.call.Agent, Commit: a.call.Files, Ignored: a.ignored},
		Suspended: true,
		Blocker:   blocker,
	}
}

// waitForHuman logs the brief for a person, and suspends the attempt. The workspace stays leased to them.
func (a *attempt) waitForHuman() (LaunchResult, error) {
	if _, err := a.renderBrief(contracts.Conversation{}); err != nil {
		return LaunchResult{}, err
	}
	return LaunchResult{Suspended: true, HumanDir: a.startDir()}, nil
}

func (a *attempt) getAnswer(ctx context.Context) (LaunchResult, error) {
	if a.request.HumanAnswer != nil {
		return a.readHumanAnswer(*a.request.HumanAnswer), nil
	}
	return a.runAgent(ctx)
}

// heard returns the amendments that the attempt has acted on. Where files are the work, a reader cannot.
func (a *attempt) heard() []contracts.Hash {
	canAct := a.call.Access != contracts.Read || !a.Spec.Edits(a.Spec.Flow)
	doesWork := a.call.Role.DoesWork() && canAct
	var ids []contracts.Hash
	for _, amendment := range a.call.AmendmentsToActOn() {
		if a.call.Subcall == nil && (doesWork || amendment.ForRedo) {
			ids = append(ids, amendment.ID)
		}
	}
	return ids
}

// finish saves the files, and then ends the lease. If the agent has answered and only the commit-msg hook has not, the
// lease stays, so that a relaunch recovers the answer.
func (a *attempt) finish(ctx context.Context, result LaunchResult) (LaunchResult, error) {
	hasAnswered := !result.Suspended
	if err := a.save(ctx, &result); err != nil {
		return LaunchResult{}, fmt.Errorf("save the files of %s: %w", a.call.Step, err)
	}
	if hasAnswered && result.Suspended {
		return result, nil
	}
	if a.Commit.Hooks && a.Hooks.Dir == "" && a.call.Access != contracts.Read {
		result.Reply.Notices = append(result.Reply.Notices, noHooksNotice)
	}
	return result, a.ws.SetLease(workspace.Lease{})
}

const noHooksNotice = "commit.hooks is set, but no pre-commit or commit-msg hook is installed here, so none ran."

// startDir returns the folder in which the agent starts.
func (a *attempt) startDir() string { return filepath.Join(a.ws.Dir, a.Spec.Folder) }
