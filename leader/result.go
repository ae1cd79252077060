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
	save := e.saveFlowResult
	if e.isRebase() {
		if end.Outcome != contracts.Done {
			return end
		}
		save = e.saveRebasedResult
	}
	err := save(&end)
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

func (e *Execution) saveFlowResult(end *contracts.ExecutionEnd) error {
	repo := e.settings.worker.Repo
	spec := e.settings.worker.Spec
	if end.Commit == "" || !spec.Edits(spec.Flow) {
		return nil
	}
	deltas, err := repo.Compare(spec.DiffBase(), end.Commit)
	if err != nil || len(deltas) == 0 {
		return err
	}
	end.Change = deltas.Change()
	// The commits of the parent runs stay as they are, since the user may have taken them.
	if err := e.tidyHistory(end, workspace.LineRequest{Base: spec.Base}); err != nil {
		return err
	}
	if spec.Branch == "" {
		return nil
	}
	previous := cmp.Or(e.State().Delivered, &contracts.ExecutionEnd{Branch: spec.Branch})
	end.Branch, err = repo.UpdateBranch(previous.Branch, end.Commit, previous.Commit)
	return err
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
// result ref. The request gives the bases.
func (e *Execution) tidyHistory(end *contracts.ExecutionEnd, request workspace.LineRequest) error {
	repo := e.settings.worker.Repo
	run := e.State()
	request.Tip = end.Commit
	request.Steps = stepsOfCommits(run)
	request.Settings = e.settings.config.Commit
	request.Subject = planSubject(run, repo.PathHider())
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
	return repo.SetRefs(refs)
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
	tip, _ := repo.Resolve(localBranches + run.End.Branch)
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
