package leader

import (
	"cmp"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// isRedoneFunc reports whether what happened in step, for the commit of owner, is to be done again.
type isRedoneFunc func(step, owner contracts.StepID) bool

// inheritanceFrom returns the events with which a redo's journal begins: what the user told the earlier run, and each
// of its results that is not done again. The scheduler takes a result only if the flow asks for the same.
func inheritanceFrom(earlier *logs.Run, isRedone isRedoneFunc) []contracts.Event {
	var events []contracts.Event
	for _, e := range earlier.Amendments {
		events = append(events, contracts.Event{Amendment: e.Amendment})
	}
	for _, inheritance := range slices.Concat(ownResults(earlier), resultsNotYetTaken(earlier)) {
		result := inheritance.Result
		reply := cmp.Or(result.Reply, &contracts.Reply{})
		if !isRedone(result.Step, reply.Owner) {
			events = append(events, contracts.Event{Inheritance: &inheritance})
		}
	}
	return events
}

// ownResults returns the results in a run's journal that a redo could use.
func ownResults(run *logs.Run) []contracts.Inheritance {
	var results []contracts.Inheritance
	for _, e := range run.Results() {
		e.From = cmp.Or(e.From, run.Spec.Run)
		switch e.Kind() {
		case contracts.ReplyEvent, contracts.GitEvent:
			results = append(results, contracts.Inheritance{Result: e})
		case contracts.CheckResultEvent:
			if inheritance, useful := checkInheritance(run, e); useful {
				results = append(results, inheritance)
			}
		case contracts.AnswerEvent:
			// After a no or a cancel, the person may well want to be asked again.
			if *e.Answer != "" && *e.Answer != contracts.No {
				results = append(results, answerInheritance(run, e))
			}
		}
	}
	return results
}

func checkInheritance(run *logs.Run, e contracts.Event) (_ contracts.Inheritance, useful bool) {
	inheritance := contracts.Inheritance{Result: e}
	if e.CheckResult.Kind == contracts.ProjectCheck {
		inheritance.Checks = run.Execution.ChecksHash()
	}
	return inheritance, len(e.CheckResult.Runs) > 0 || e.CheckResult.Cancelled
}

// answerInheritance returns an answer with its question as its job, as one that was inherited has it already.
func answerInheritance(run *logs.Run, answer contracts.Event) contracts.Inheritance {
	if asked, found := run.Question(answer.Key); found {
		answer.Job = asked.Question.Fingerprint()
		answer.Job.Hash = cmp.Or(asked.Job.Hash, answer.Job.Hash) // of the text before it was masked
	}
	answer.Inputs = ""
	return contracts.Inheritance{Result: answer}
}

// resultsNotYetTaken returns what a redo that has stopped short had inherited, and not come to. It leaves out those
// that only the way to them could vouch for: answers, and the first release's results, which have no job.
func resultsNotYetTaken(run *logs.Run) []contracts.Inheritance {
	if run.IsOver() {
		return nil
	}
	var results []contracts.Inheritance
	for _, inheritance := range run.Inheritances() {
		result := inheritance.Result
		_, isSettled := run.Recorded(result.Key)
		hasJob := result.Answer == nil && result.Job.Hash != ""
		if !isSettled && (hasJob || result.Git != nil) {
			results = append(results, inheritance)
		}
	}
	return results
}

// keepInherited makes a redo independent of the earlier run, which may be cleaned away: the commits that it inherits go
// under its own refs.
func keepInherited(repo *workspace.Repo, spec contracts.RunSpec, events []contracts.Event) error {
	if len(events) == 0 {
		return nil
	}
	earlier := spec.Redos.Last().Run
	refs := map[workspace.Ref]contracts.Commit{}
	for _, e := range events {
		if e.Inheritance == nil {
			continue
		}
		for _, commit := range e.Inheritance.Commits() {
			refs[workspace.RunRef(spec.Run, "inherited-"+commit.Short())] = commit
		}
	}
	if err := repo.SetRefs(refs); err != nil {
		return fmt.Errorf("keep the commits of %s, which this repository may no longer have: %w", earlier, err)
	}
	return repo.CopyCheckOutput(earlier, spec.Run)
}
