package leader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/leader/config"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// chooseBase fills in where a run starts: at a parent run's result, at a commit, or at the user's files.
func chooseBase(repo *workspace.Repo, request Request, cfg *config.Config, spec *contracts.RunSpec) error {
	switch {
	case request.SameBaseAs != nil:
		spec.Base = request.SameBaseAs.Base
		spec.StartRef = request.SameBaseAs.StartRef
		spec.Uncommitted = request.SameBaseAs.Uncommitted
		spec.LeftOut = request.SameBaseAs.LeftOut
	case request.Continue != "":
		if err := startFromParent(repo, request.Continue, repo.Glob(cfg.Workspace.Copy), spec); err != nil {
			return fmt.Errorf("--continue: %w", err)
		}
	case request.Base != "":
		base, found := repo.Resolve(request.Base)
		if !found {
			return fmt.Errorf("--base: there is no branch or commit %q here", request.Base)
		}
		spec.Base = base
		spec.FromCommit = true
		spec.StartRef = repo.BranchRef(request.Base)
	default:
		base, err := captureBase(repo, cfg)
		if err != nil {
			return err
		}
		spec.Base = base.Commit
		spec.StartRef = base.Branch
		spec.Uncommitted = base.Uncommitted
		spec.LeftOut = base.LeftOut
	}
	if err := repo.FetchMissing(spec.Base); err != nil {
		return fmt.Errorf("fetch the files that this partial clone lacks: %w", err)
	}
	if request.Against == "" {
		return nil
	}
	return chooseReviewBase(repo, request, spec)
}

// captureBase returns the user's files, without those that workspace.copy brings and those that hold a secret.
func captureBase(repo *workspace.Repo, cfg *config.Config) (workspace.Base, error) {
	sources := worker.Config{Repo: repo, Agents: cfg.Agents, Copies: repo.Glob(cfg.Workspace.Copy)}
	base, err := repo.CaptureBase(sources.Copies, sources.Secrets)
	if err != nil {
		return base, contracts.AsMachineError(fmt.Errorf("read your files: %w", err))
	}
	return base, nil
}

func startFromParent(repo *workspace.Repo, name string, copies []string, spec *contracts.RunSpec) error {
	dir, err := logs.Find(repo.RecordsPath(), name)
	if err != nil {
		return err
	}
	parent, err := logs.Read(dir)
	if err != nil {
		return err
	}
	if err := parent.RequireResult(); err != nil {
		return err
	}
	spec.Base = resultCommit(repo, parent)
	spec.StartRef = parent.Spec.StartRef
	spec.Uncommitted = parent.HasUncommittedBase()
	spec.LeftOut = slices.DeleteFunc(parent.Spec.LeftOut, func(file contracts.LeftOut) bool {
		return slices.ContainsFunc(copies, func(copied string) bool { return workspace.Contains(copied, file.Path) })
	})
	spec.Parent = summariseParent(parent)
	spec.Parent.ChangedSince, err = repo.EditedFiles(spec.Bases(), copies)
	return contracts.AsMachineError(err)
}

// summariseParent returns what a follow-up needs to know of run, and of the runs that run followed up.
func summariseParent(run *logs.Run) *contracts.ParentRun {
	earlier := cmp.Or(run.Spec.Parent, &contracts.ParentRun{})
	findings := run.End.Findings
	if run.End.Unreviewed {
		findings = slices.Concat(earlier.Findings, findings)
	}
	against := cmp.Or(run.Spec.Against, earlier.Against)
	if run.End.Onto != "" {
		against = "" // a review from there would show all that the new base has gained
	}
	summary := run.End.Summary
	switch {
	case run.IsUnchecked():
		summary = "It stopped before it was done. Its work is in the files, unfinished and unchecked."
	case run.End.Unfinished():
		summary = "It stopped before it was done. The files have the items that it had merged."
	}
	summary = strings.Join(append([]string{summary}, run.End.Omitted...), "\n")
	return &contracts.ParentRun{
		Run:      run.Dir.Run(),
		Bases:    run.Bases(),
		Against:  against,
		Task:     strings.TrimSpace(earlier.Task + "\n\n" + run.AmendedTask()),
		Summary:  summary,
		Contract: cmp.Or(run.Contract, earlier.Contract),
		Findings: findings,
		Remarks:  run.End.Remarks,

		IgnoredRef:      run.End.Ignored.Ref,
		NoLongerTracked: run.End.NoLongerTracked,
	}
}

// chooseReviewBase sets spec.Against to the merge base with --against, if the run's base differs from that.
func chooseReviewBase(repo *workspace.Repo, request Request, spec *contracts.RunSpec) error {
	mergeBase, err := repo.MergeBase(request.Against, spec.Base)
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	if err := repo.FetchMissing(mergeBase); err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	deltas, err := repo.Compare(mergeBase, spec.Base)
	if err != nil {
		return contracts.AsMachineError(err)
	}
	startsFromFiles := request.Base == "" && request.Continue == ""
	if startsFromFiles && isAheadOfHead(repo, request.Against, mergeBase) {
		spec.BranchAhead = request.Against
	}
	switch {
	case len(deltas) > 0:
		spec.Against = mergeBase
	case request.Task != "":
	case spec.BranchAhead != "":
		return fmt.Errorf("--against reviews your own files, and they have nothing that %s lacks\n"+
			"To review the commits of %[1]s, give %s", request.Against, spec.HowToReviewBranchAhead())
	default:
		subject := cmp.Or(request.Base, request.Continue, "your checkout")
		return fmt.Errorf("--against: %s has nothing that %s lacks, so there is nothing to review",
			subject, request.Against)
	}
	return nil
}

// isAheadOfHead reports whether ref has commits beyond its merge base with HEAD, and HEAD has none.
func isAheadOfHead(repo *workspace.Repo, ref string, mergeBase contracts.Commit) bool {
	head, _ := repo.Resolve("HEAD")
	tip, _ := repo.Resolve(ref)
	return head == mergeBase && tip != mergeBase
}
