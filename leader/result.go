package leader

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker/workspace"
)

// saveResult puts an execution's work under the run's result ref and on its branch, and returns the end to journal.
func (e *Execution) saveResult(end contracts.ExecutionEnd) contracts.ExecutionEnd {
	var err error
	switch {
	case e.isRebase() && end.Outcome != contracts.Done:
		return end
	case e.isRebase():
		err = e.saveRebasedResult(&end)
	case end.Unfinished():
		if err := e.saveWorkSoFar(&end); err != nil {
			end = withoutWorkSoFar(end, err)
		}
	case end.Resumable() && e.settings.worker.Spec.Backlog() == nil:
		err = e.saveFailedResult(&end)
	default:
		err = e.saveFlowResult(&end, nil)
	}
	if _, isObstacle := errors.AsType[*workspace.ObstacleError](err); isObstacle {
		return contracts.ExecutionEnd{Outcome: contracts.Failed, Reason: contracts.AgentFailed, Summary: err.Error()}
	}
	if err != nil {
		end = erroredEnd(fmt.Sprintf("deliver the result: %v", err))
	}
	if err := e.gatherIgnored(&end); err != nil {
		return erroredEnd(fmt.Sprintf("keep the files that git ignores: %v", err))
	}
	return end
}

// saveWorkSoFar makes that the result of an unfinished run, if there is any. After an error, end is as it was.
func (e *Execution) saveWorkSoFar(end *contracts.ExecutionEnd) error {
	repo := e.settings.worker.Repo
	run := e.State()
	g := newGatherer(repo, run, func() (*settings, error) { return e.settings, nil })
	work, err := g.runWork()
	if err != nil {
		return err
	}
	if work == run.Spec.Base && run.Delivered == nil {
		return nil
	}
	saved := *end
	saved.Commit = work
	saved.Omitted = g.omitted
	// In a flow that has more than its backlog, a later step may yet refuse the work.
	saved.AtQueueTip = work == run.QueueTip() && run.Spec.Flow.Kind == contracts.BacklogStep
	if err := e.saveFlowResult(&saved, g.owners); err != nil {
		return err
	}
	*end = saved
	return nil
}

// saveFailedResult saves the result of a run that awaits a resume. The flow has stopped at the step that failed, and so
// has yet to merge the steps that finished beside it.
func (e *Execution) saveFailedResult(end *contracts.ExecutionEnd) error {
	run := e.State()
	if end.Commit == "" {
		return nil
	}
	g := newGatherer(e.settings.worker.Repo, run, func() (*settings, error) { return e.settings, nil })
	work, err := g.withFinishedSteps(end.Commit)
	if err != nil {
		return err
	}
	if work != end.Commit {
		// No check has seen the merge, but those that failed the run must still be shown.
		for _, check := range run.Checks(end.Commit) {
			if check.Fails() {
				end.FailedChecks = append(end.FailedChecks, check)
			}
		}
		end.Commit = work
	}
	end.Omitted = g.omitted
	if len(g.conflicting) > 0 {
		end.Omitted = append(end.Omitted, fmt.Sprintf(
			"What is left out is kept: convene resume %s merges it, and convene diff %[1]s %s shows that step's.",
			run.Spec.Run, g.conflicting[0]))
	}
	return e.saveFlowResult(end, g.owners)
}

// withoutWorkSoFar says in end why it has no result. The outcome stands: why the run stopped matters more, and a resume
// still finds all of the work.
func withoutWorkSoFar(end contracts.ExecutionEnd, err error) contracts.ExecutionEnd {
	end.Omitted = []string{"The work so far could not be put on the branch: " + err.Error()}
	return end
}

// saveFlowResult saves end's commit. owners has any commits behind it that the journal does not name.
func (e *Execution) saveFlowResult(end *contracts.ExecutionEnd, owners map[contracts.Commit]contracts.StepID) error {
	repo := e.settings.worker.Repo
	spec := e.settings.worker.Spec
	if end.Commit == "" || !spec.Edits(spec.Flow) {
		return nil
	}
	deltas, err := repo.Compare(spec.DiffBase(), end.Commit)
	if err != nil {
		return err
	}
	branch, branchAt := e.ownBranch()
	if len(deltas) == 0 && branchAt == "" {
		return nil
	}
	end.Change = deltas.Change()
	// The commits of the parent runs stay as they are, since the user may have taken them.
	if err := e.tidyHistory(end, workspace.LineRequest{Base: spec.Base, Steps: owners}); err != nil {
		return err
	}
	if branch == "" {
		return nil
	}
	end.Branch, err = repo.UpdateBranch(branch, end.Commit, branchAt)
	return err
}

// ownBranch returns the run's branch, and where an earlier execution left it, if one did.
func (e *Execution) ownBranch() (branch string, at contracts.Commit) {
	repo := e.settings.worker.Repo
	spec := e.settings.worker.Spec
	previous := cmp.Or(e.State().Delivered, &contracts.ExecutionEnd{Branch: spec.Branch})
	mayHaveMoved := e.resumed || spec.Backlog() != nil
	if !mayHaveMoved || previous.Branch == "" {
		return previous.Branch, previous.Commit
	}
	// A queue moves it as it goes, and a crash may have come between a move and the journal's line about that.
	if tip, found := repo.Resolve(workspace.LocalRef(previous.Branch)); found {
		if _, isOwn := repo.Resolve(string(unfinishedRef(spec.Run, tip))); isOwn {
			return previous.Branch, tip
		}
	}
	return previous.Branch, previous.Commit
}

// saveRebasedResult turns the end of a rebase into the run's earlier end with the new commit.
func (e *Execution) saveRebasedResult(end *contracts.ExecutionEnd) error {
	repo := e.settings.worker.Repo
	rebase := e.settings.execution.Rebase
	result := *e.State().End
	result.Commit = end.Commit
	result.Remarks = end.Remarks
	result.Approved = end.Approved
	result.Onto = rebase.Onto
	*end = result

	deltas, err := repo.Compare(rebase.Onto, end.Commit)
	if err != nil {
		return err
	}
	end.Change = deltas.Change()
	if err := e.tidyHistory(end, workspace.LineRequest{Base: rebase.Onto, OldBase: rebase.OldBase}); err != nil {
		return err
	}
	return moveResultBranch(repo, end, rebase.BranchAt)
}

// moveResultBranch moves the run's branch from where it stands to end's commit. If from is empty, the user has deleted
// the branch, and it is made again.
func moveResultBranch(repo *workspace.Repo, end *contracts.ExecutionEnd, from contracts.Commit) error {
	if from != "" {
		err := repo.RewriteBranch(end.Branch, from, end.Commit)
		if errors.Is(err, workspace.ErrBranchMoved) {
			return &workspace.ObstacleError{Cause: end.Branch + " has moved meanwhile", Remedy: "try again"}
		}
		return err
	}
	var err error
	end.Branch, err = repo.UpdateBranch(end.Branch, end.Commit, "")
	return err
}

// tidyHistory replaces end's commit with one that has the same files and a linear history, and keeps that under the
// result ref. The request gives the bases, and the steps of any commits that the journal does not name.
func (e *Execution) tidyHistory(end *contracts.ExecutionEnd, request workspace.LineRequest) error {
	repo := e.settings.worker.Repo
	run := e.State()
	request.Tip = end.Commit
	steps := stepsOfCommits(run)
	maps.Copy(steps, request.Steps)
	request.Steps = steps
	request.Settings = e.settings.config.Commit
	request.Subject = planSubject(run, repo.HidePaths)
	request.Checklists = run.Spec.Checklists()
	line, err := repo.MakeLine(request)
	if err != nil {
		return err
	}
	end.Checked = ""
	if line.Tip != end.Commit {
		end.Checked = end.Commit
	}
	end.Commit = line.Tip
	end.History = line.Commits
	return keepResult(repo, run.Spec.Run, *end)
}

// keepResult puts a result under its ref, and its history too if it is squashed.
func keepResult(repo *workspace.Repo, run contracts.RunID, end contracts.ExecutionEnd) error {
	refs := map[workspace.Ref]contracts.Commit{resultRef(run): end.Commit}
	if unsquashed := end.Unsquashed(); unsquashed != end.Commit {
		refs[workspace.RunRef(run, "history")] = unsquashed
	}
	if end.Unfinished() { // a later apply compares with it
		refs[unfinishedRef(run, end.Commit)] = end.Commit
	}
	return repo.SetRefs(refs)
}

func unfinishedRef(run contracts.RunID, result contracts.Commit) workspace.Ref {
	return workspace.RunRef(run, "unfinished-"+result.Short())
}

func resultRef(run contracts.RunID) workspace.Ref { return workspace.RunRef(run, "result") }

// stepsOfCommits returns every commit that the run has made or merged, with the step whose work it holds, if any.
func stepsOfCommits(run *logs.Run) map[contracts.Commit]contracts.StepID {
	steps := map[contracts.Commit]contracts.StepID{}
	for _, commit := range run.Commits {
		steps[commit] = ""
	}
	for _, event := range run.Replies {
		if reply := event.Reply; reply.Change.Files > 0 {
			steps[reply.Commit] = cmp.Or(reply.Owner, event.Step)
		}
	}
	for _, item := range run.Items() {
		if item.State.Status == contracts.ItemMerged {
			steps[item.State.Commit] = item.Step
		}
	}
	if rebase := run.Rebase; rebase != nil {
		if _, isKnown := steps[rebase.Change.To]; !isKnown {
			steps[rebase.Change.To] = "" // a commit of the user's
		}
		maps.Copy(steps, stepsOfHistory(rebase.History))
	}
	return steps
}

func stepsOfHistory(history []contracts.StepCommit) map[contracts.Commit]contracts.StepID {
	steps := map[contracts.Commit]contracts.StepID{}
	for _, commit := range history {
		steps[commit.Commit] = commit.Step
	}
	return steps
}

// planSubject returns what the run's first leader says of the whole work, or "" if none has planned.
func planSubject(run *logs.Run, hidePaths func(string) string) string {
	const maxSubjectSize = 100
	if run.Spec.Backlog() != nil {
		return "" // a plan there is for one item
	}
	var pattern, summary string
	for _, event := range run.Notes {
		if event.Note.Plan == nil {
			continue
		}
		pattern = cmp.Or(pattern, path.Dir(string(event.Step)))
		if path.Dir(string(event.Step)) == pattern { // a person may have had it plan again
			summary = event.Note.Plan.Summary
		}
	}
	return textutil.Truncate(textutil.Sanitize(textutil.FirstLine(hidePaths(summary))), maxSubjectSize)
}

// branchTip returns the commit that a run's branch is at now, or "" if it has none.
func branchTip(repo *workspace.Repo, run *logs.Run) contracts.Commit {
	if run.End.Branch == "" {
		return ""
	}
	tip, _ := repo.Resolve(workspace.LocalRef(run.End.Branch))
	return tip
}

// resultCommit returns a run's result, with any commits that the user has added to its branch or amended there. A
// branch that they have moved to another base cannot be compared with the run's, and counts only after a rebase.
func resultCommit(repo *workspace.Repo, run *logs.Run) contracts.Commit {
	tip := branchTip(repo, run)
	if tip == "" || tip == run.End.Commit {
		return run.End.Commit
	}
	if repo.IsAncestor(run.End.Commit, tip) {
		return tip
	}
	start, _ := repo.Resolve(run.Spec.StartRef)
	if base, _ := repo.BaseOfRewritten(tip, run.DiffBase(), start); base == run.DiffBase() && base != tip {
		return tip
	}
	return run.End.Commit
}
