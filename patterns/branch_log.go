package patterns

import (
	"crypto/sha256"
	"slices"

	"convene/contracts"
)

// branchLog records the effects of one try of a leader's task or of a proposer.
//
// A cancel inside such a branch fails all of it, so that the pattern above can deliver the other work before the run
// stops. After a resume the branch runs again from its top, and the log of its last try answers every effect that
// had finished. The journal cannot do that, since to the host those are new effects.
type branchLog struct {
	id      contracts.StepID
	effects map[contracts.StepID][]loggedEffect
	// cancelledSteps had an effect cancelled.
	cancelledSteps  []contracts.StepID
	hasFinishedCall bool
}

// loggedEffect is the hash of a request, and its result in the field for its kind.
type loggedEffect struct {
	request   [sha256.Size]byte
	cancelled bool

	reply  contracts.Reply
	check  contracts.CheckResult
	git    contracts.GitResult
	answer string
}

// loggedChild returns the scope and the log for one try of a branch. If the last try, which may be nil, finished a
// call, the new one continues it under the same id. Otherwise it starts as a new step.
func (s scope) loggedChild(name string, last *branchLog) (scope, *branchLog) {
	var child scope
	if last != nil && last.hasFinishedCall {
		child = s.childWithID(last.id)
	} else {
		child = s.child(name)
		last = &branchLog{}
	}
	log := &branchLog{id: child.id, effects: map[contracts.StepID][]loggedEffect{}}
	child.host = loggingHost{Host: s.host, log: log, last: last}
	return child, log
}

// loggingHost adds each effect to log. It passes on to Host only those that last cannot answer.
type loggingHost struct {
	Host
	log, last *branchLog
}

// effect returns the result that the last try had for the same request at the same position, or else calls do.
func (h loggingHost) effect(step contracts.StepID, request []byte, do func() loggedEffect) loggedEffect {
	hash := sha256.Sum256(request)
	effect, found := h.last.finishedEffect(step, len(h.log.effects[step]))
	if !found || effect.request != hash {
		effect = do()
		effect.request = hash
	}
	h.log.effects[step] = append(h.log.effects[step], effect)
	if effect.cancelled {
		h.log.cancelledSteps = append(h.log.cancelledSteps, step)
	}
	return effect
}

func (l *branchLog) finishedEffect(step contracts.StepID, position int) (loggedEffect, bool) {
	if position >= len(l.effects[step]) {
		return loggedEffect{}, false
	}
	effect := l.effects[step][position]
	return effect, !effect.cancelled
}

// cancelledWithin reports whether step, or a step inside it, was cancelled.
func (l *branchLog) cancelledWithin(step contracts.StepID) bool {
	return slices.ContainsFunc(l.cancelledSteps, func(id contracts.StepID) bool { return id.Within(step) })
}

func (h loggingHost) Call(call contracts.Call) contracts.Reply {
	effect := h.effect(call.Step, contracts.JSON(call), func() loggedEffect {
		reply := h.Host.Call(call)
		return loggedEffect{reply: reply, cancelled: failedWith(reply, contracts.AttemptCancelled)}
	})
	if effect.reply.Error == nil {
		h.log.hasFinishedCall = true
	}
	return effect.reply
}

func (h loggingHost) Check(check contracts.Check) contracts.CheckResult {
	return h.effect(check.Step, contracts.JSON(check), func() loggedEffect {
		result := h.Host.Check(check)
		return loggedEffect{check: result, cancelled: result.Cancelled && !result.Opened}
	}).check
}

func (h loggingHost) Git(op contracts.GitOp) contracts.GitResult {
	return h.effect(op.Step, contracts.JSON(op), func() loggedEffect {
		return loggedEffect{git: h.Host.Git(op)}
	}).git
}

func (h loggingHost) Ask(question contracts.Question) (answer string, cancelled bool) {
	effect := h.effect(question.Step, contracts.JSON(question), func() loggedEffect {
		answer, cancelled := h.Host.Ask(question)
		return loggedEffect{answer: answer, cancelled: cancelled}
	})
	return effect.answer, effect.cancelled
}

// Note drops a note that the last try made too. A step that the cancel failed is the exception: it must show as
// running again.
func (h loggingHost) Note(note contracts.Note) {
	isNew := false
	h.effect(note.Step, contracts.JSON(note), func() loggedEffect {
		isNew = true
		return loggedEffect{}
	})
	if isNew || h.last.cancelledWithin(note.Step) {
		h.Host.Note(note)
	}
}

func (h loggingHost) Go(branch func(Host) Work) Future {
	return h.Host.Go(func(host Host) Work {
		return branch(loggingHost{Host: host, log: h.log, last: h.last})
	})
}
