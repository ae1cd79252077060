package leader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// chooseBase fills in where a run starts: an earlier run's result, a commit, or the user's files.
func chooseBase(repo *workspace.Repo, request Request, copies contracts.Globs, charter *contracts.Charter) error {
	switch like := request.Like; {
	case like != nil:
		charter.Base, charter.Uncommitted, charter.LeftOut = like.Base, like.Uncommitted, like.LeftOut
	case request.Continue != "":
		if err := followUp(repo, request.Continue, copies, charter); err != nil {
			return fmt.Errorf("--continue: %w", err)
		}
	case request.Base != "":
		var found bool
		if charter.Base, found = repo.Resolve(request.Base); !found {
			return fmt.Errorf("--base: there is no branch or commit %q here", request.Base)
		}
	default:
		base, err := repo.Capture(repo.Matching(copies))
		if err != nil {
			return contracts.Broken(fmt.Errorf("read your files: %w", err))
		}
		charter.Base, charter.Uncommitted, charter.LeftOut = base.Commit, base.Uncommitted, base.LeftOut
	}
	if err := repo.Complete(charter.Base); err != nil {
		return fmt.Errorf("fetch the files that this partial clone lacks: %w", err)
	}
	if request.Against == "" {
		return nil
	}
	return against(repo, request, charter)
}

func followUp(repo *workspace.Repo, prefix string, copies contracts.Globs, charter *contracts.Charter) error {
	dir, err := logs.Find(repo.Records(), prefix)
	if err != nil {
		return err
	}
	run, err := logs.Read(dir)
	if err != nil {
		return err
	}
	if err := run.Unfinished(); err != nil {
		return err
	}
	earlier := cmp.Or(run.Charter.Prior, &contracts.Prior{})
	charter.Base, charter.Uncommitted = run.Ending.Commit, run.Charter.Uncommitted
	charter.Prior = &contracts.Prior{
		Run: dir.Run(), Bases: run.Bases(), Against: cmp.Or(run.Charter.Against, earlier.Against), Task: strings.TrimSpace(earlier.Task + "\n\n" + run.Charter.Task),
		Summary: run.Ending.Summary, Contract: cmp.Or(run.Contract, earlier.Contract), Findings: run.Ending.Findings,
	}
	if run.Ending.Unreviewed {
		charter.Prior.Findings = slices.Concat(earlier.Findings, run.Ending.Findings)
	}
	charter.Prior.Unseen, err = repo.Edited(charter.Bases(), repo.Matching(copies))
	return contracts.Broken(err)
}

func against(repo *workspace.Repo, request Request, charter *contracts.Charter) (err error) {
	if charter.Against, err = repo.MergeBase(request.Against, charter.Base); err == nil {
		err = repo.Complete(charter.Against)
	}
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	deltas, err := repo.Compare(charter.Against, charter.Base)
	switch {
	case err != nil || len(deltas) > 0:
		return contracts.Broken(err)
	case request.Task == "":
		return fmt.Errorf("--against: your files do not differ from %s, so there is nothing to review", request.Against)
	}
	charter.Against = "" // no work is done yet
	return nil
}
