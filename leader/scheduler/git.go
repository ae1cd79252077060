package scheduler

import "convene/contracts"

func (b branch) Git(op contracts.GitOp) contracts.GitResult {
	inputs := []string{string(op.Ours)}
	for _, side := range op.Theirs {
		inputs = append(inputs, string(side.Commit))
	}
	f := b.replay.nextEffect(op.Step, effectKind(op.Verb), inputs...)
	recorded := b.replayOrDo(f, func() contracts.Event {
		if inherited, found := b.inherited(f); found {
			return inherited // the same merge again would have another id
		}
		result := b.runGit(op)
		return contracts.Event{Git: &result}
	})
	return *recorded.Git
}

// runGit carries an operation out, and records nothing.
func (b branch) runGit(op contracts.GitOp) contracts.GitResult {
	b.parkIfStopping()
	var result contracts.GitResult
	var err error
	b.whileBusy(func() { result, err = b.rt.Git(op) })
	b.parkOnError(err)
	return result
}

// sameFiles reports whether each commit of one list has the same files as its counterpart in the other.
func (b branch) sameFiles(step contracts.StepID, these, those []contracts.Commit) bool {
	if len(these) != len(those) {
		return false
	}
	for i, this := range these {
		if this == those[i] {
			continue
		}
		compared := b.runGit(contracts.GitOp{
			Step:   step,
			Verb:   contracts.Compare,
			Ours:   this,
			Theirs: []contracts.Side{{Commit: those[i]}},
		})
		if len(compared.Files) > 0 {
			return false
		}
	}
	return true
}
