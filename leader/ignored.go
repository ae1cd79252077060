package leader

import (
	"cmp"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/worker/workspace"
)

// gatherIgnored puts the ignored files that the run's attempts kept under one ref. It names them in end, with those
// that were not kept and those that are no longer tracked.
func (e *Execution) gatherIgnored(end *contracts.ExecutionEnd) error {
	repo := e.settings.worker.Repo
	spec := e.settings.worker.Spec
	result := cmp.Or(end.CheckedCommit(), spec.Base)
	ref := workspace.RunRef(spec.Run, "ignored")
	files, err := repo.GatherIgnored(spec.Run, ref, e.ignoredCommits(result), result)
	if err != nil {
		return err
	}
	if len(files) > 0 {
		command := fmt.Sprintf("%s restore --overlay --source=%s :/", repo.UserGitCommand(), ref)
		end.Ignored = contracts.IgnoredFiles{Files: files, Ref: string(ref), Command: command}
	}
	end.NotKept, err = repo.Lacking(result, repo.WithoutCheckOutput(spec.Run, e.notKept()))
	if err != nil {
		return err
	}
	end.NoLongerTracked, err = repo.Lacking(result, e.noLongerTracked())
	return err
}

// ignoredCommits returns the commits of ignored files, the most wanted last: the parent run's, those of attempts whose
// work is not in result, and then the others.
func (e *Execution) ignoredCommits(result contracts.Commit) []contracts.Commit {
	repo := e.settings.worker.Repo
	var inherited, discarded, used []contracts.Commit
	if parent := e.settings.worker.Spec.Parent; parent != nil && parent.IgnoredRef != "" {
		if commit, _ := repo.Resolve(parent.IgnoredRef); commit != "" { // clean removes it once the user has the files
			inherited = append(inherited, commit)
		}
	}
	for _, event := range e.State().Replies {
		switch reply := event.Reply; {
		case reply.Ignored == "":
		case repo.IsAncestor(reply.Commit, result):
			used = append(used, reply.Ignored)
		default:
			discarded = append(discarded, reply.Ignored)
		}
	}
	return slices.Concat(inherited, discarded, used)
}

// notKept lists what attempts did not keep, but for the files that the summary names as forced secrets.
func (e *Execution) notKept() []string {
	var files, named []string
	for _, event := range e.State().Replies {
		files = append(files, event.Reply.NotKept...)
		named = append(named, event.Reply.ForcedSecrets...)
	}
	return slices.DeleteFunc(sortedSet(files), func(file string) bool { return slices.Contains(named, file) })
}

// noLongerTracked lists the files that an agent of this run or a parent run took out of git, and not off the disk.
func (e *Execution) noLongerTracked() []string {
	var files []string
	if parent := e.settings.worker.Spec.Parent; parent != nil {
		files = slices.Clone(parent.NoLongerTracked)
	}
	for _, event := range e.State().Replies {
		files = append(files, event.Reply.NoLongerTracked...)
	}
	return sortedSet(files)
}

func sortedSet(files []string) []string { return slices.Compact(slices.Sorted(slices.Values(files))) }
