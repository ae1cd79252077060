package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/detect"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// maxHookPatch is the most bytes that an agent is shown of what a hook rewrote.
const maxHookPatch = 8 << 10

// hookTrial is one run of a hook, with the files of commit staged on head.
type hookTrial struct {
	name         contracts.HookName
	head, commit contracts.Commit
	message      string // for commit-msg
}

// HookResult is how a hook ended.
type HookResult struct {
	contracts.CheckRun
	// Message is as a commit-msg hook has left it.
	Message string
}

// findHookDir returns where this machine has the run's hooks, or "" if it lacks one. On a cluster, that may be in
// another folder than on the machine that began the run.
func (c *Checker) findHookDir() string {
	base := c.Spec.DiffBase()
	for _, dir := range []string{c.Hooks.Dir, c.Repo.FindHooks(base).Dir} {
		lacks := func(name contracts.HookName) bool { return !c.Repo.HasHook(base, dir, name) }
		if dir != "" && !slices.ContainsFunc(c.Hooks.Names, lacks) {
			return dir
		}
	}
	return ""
}

// MissingHooks returns a run that could not be made if this machine lacks one of the run's hooks, and otherwise nil.
func (c *Checker) MissingHooks() *contracts.CheckRun {
	if len(c.Hooks.Names) == 0 || c.hookDir() != "" {
		return nil
	}
	return &contracts.CheckRun{
		Command: "commit.hooks",
		Status:  contracts.CheckCouldNotRun,
		Output: fmt.Sprintf("The run began with these hooks in %s: %s. The clone %s lacks one of them. "+
			"Install them there, or set commit.hooks to false.",
			c.Hooks.Dir, textutil.List(c.Hooks.Names), c.Repo.Root),
		Hook: true,
	}
}

// CheckMessage runs the commit-msg hook on the message of a commit whose parent is head.
// It returns ctx's error if it was stopped; any other error is the machine's.
func (c *Checker) CheckMessage(
	ctx context.Context, head, commit contracts.Commit, message string, log shell.Log,
) (HookResult, error) {
	s := &session{Checker: c, ctx: ctx, log: log}
	result := s.runHook(hookTrial{name: contracts.CommitMsg, head: head, commit: commit, message: message})
	// The work may have broken set-up. That is for the checks to say, and the message can be judged without it.
	if base := c.Spec.DiffBase(); result.Status == contracts.CheckCouldNotRun && commit != base {
		result = s.runHook(hookTrial{name: contracts.CommitMsg, head: base, commit: base, message: message})
	}
	return result, s.err
}

// judgePreCommit runs the pre-commit hook on the whole change since base.
func (s *session) judgePreCommit(base contracts.Commit) contracts.CheckRun {
	endTurn := s.takeTurn()
	defer endTurn()
	run := s.runHook(hookTrial{name: contracts.PreCommit, head: base, commit: s.commit}).CheckRun
	if !run.Fails() || len(run.DeniedWrites) > 0 {
		return run
	}
	s.log.Activity(contracts.Activity{Kind: contracts.Said, Text: onBaseHeading})
	onBase := s.runHook(hookTrial{name: contracts.PreCommit, head: base, commit: base})
	if onBase.Status != contracts.CheckCouldNotRun {
		run.Status = contracts.CheckFailed
	}
	// With nothing staged a hook may fail for reasons of its own, so only the very same failure counts.
	run.FailsOnBase = onBase.Status == contracts.CheckFailed && onBase.Output == run.Output && run.Output != ""
	return run
}

// runHook runs a hook as the user has it, in a clean workspace.
func (s *session) runHook(t hookTrial) HookResult {
	if s.err != nil {
		return HookResult{}
	}
	if missing := s.MissingHooks(); missing != nil {
		return HookResult{CheckRun: *missing}
	}
	t.commit = s.withUsersHooks(t.commit)
	if s.err != nil {
		return HookResult{}
	}
	var result HookResult
	// Hooks run at the root, and may need what the checks need.
	needs := append(slices.Clone(s.ProjectChecks), contracts.Command{})
	failedSetup, err := s.inWorkspace(t.commit, needs, func(sh *shell.Shell, ws *workspace.Workspace) (err error) {
		result, err = s.runHookIn(sh, ws, t)
		return err
	})
	s.failed(err)
	if failedSetup != nil {
		result.CheckRun = *failedSetup
	}
	result.Hook = true
	return result
}

func (s *session) runHookIn(sh *shell.Shell, ws *workspace.Workspace, t hookTrial) (HookResult, error) {
	stage := workspace.HookStage{Dir: s.hookDir(), Base: s.Spec.DiffBase(), Head: t.head, Branch: s.Spec.Branch}
	gitEnv, err := ws.StageForHooks(stage)
	if err != nil {
		return HookResult{}, fmt.Errorf("prepare the %s: %w", t.name.Label(), err)
	}
	script := "exec " + textutil.ShellQuote(filepath.Join(stage.Dir, string(t.name)))
	if t.name == contracts.CommitMsg {
		script += " " + workspace.MessageFile
		if err := ws.WriteMessage(t.message); err != nil {
			return HookResult{}, err
		}
	}
	ran, err := sh.RunCheck(s.ctx, shell.Check{
		Command: contracts.Command{Line: t.name.Label()},
		Script:  script,
		Env:     sh.HookEnv().With(gitEnv),
		Log:     io.Discard,
	})
	if err != nil {
		return HookResult{}, err
	}
	result := HookResult{CheckRun: ran.CheckRun}
	if !result.Fails() {
		result.DeniedWrites = nil
	} else if len(result.DeniedWrites) > 0 {
		result.Status = contracts.CheckCouldNotRun
	}
	if t.name == contracts.CommitMsg {
		result.Message = textutil.Sanitize(s.Masker.Mask(ws.ReadMessage()))
		return result, nil
	}
	return result, s.failForEdits(&result.CheckRun, ws, t)
}

// failForEdits fails the run of a hook that rewrote files, since what is delivered is not what it would have passed.
func (s *session) failForEdits(run *contracts.CheckRun, ws *workspace.Workspace, t hookTrial) error {
	staged, compareErr := s.Repo.Compare(t.head, t.commit)
	files, patch, err := ws.HookEdits(t.commit, staged.Paths())
	if err := errors.Join(compareErr, err); err != nil || len(files) == 0 {
		return err
	}
	if !run.Fails() {
		run.Status = contracts.CheckFailed
	}
	edits := fmt.Sprintf("The hook rewrote %s. Make the same changes:\n%s", textutil.List(files), patch)
	edits = textutil.TruncateMiddle(textutil.Sanitize(s.Masker.Mask(edits)), maxHookPatch)
	run.Output = strings.TrimSpace(run.Output + "\n\n" + edits)
	return nil
}

// withUsersHooks returns commit without its changes to the hooks, so that the work cannot choose what judges it.
func (s *session) withUsersHooks(commit contracts.Commit) contracts.Commit {
	base := s.Spec.DiffBase()
	deltas, err := s.Repo.Compare(base, commit)
	if s.failed(err) || len(deltas) == 0 {
		return commit
	}
	var hooks []detect.Hook
	for _, name := range s.Hooks.Names {
		text, file := s.Repo.ReadHook(base, s.hookDir(), name)
		hooks = append(hooks, detect.Hook{Text: text, File: file})
	}
	classifier := detect.NewHookClassifier(detect.InCommit(s.Repo, base), s.hookDir(), hooks)
	work := *s
	work.commit = commit
	c := changes{session: &work, classifier: classifier.Classifier}

	var edits workspace.Deltas
	for _, delta := range deltas {
		isEdit := false
		switch classifier.Kind(delta.Path) {
		case detect.Settings:
			isEdit = true
		case detect.Mixed:
			delta, isEdit = c.spliced(delta, base, commit)
		}
		if isEdit {
			edits = append(edits, delta)
		}
	}
	if len(edits) > 0 {
		commit = c.revert(edits, "The work with the user's hooks")
	}
	s.failed(work.err)
	return commit
}
