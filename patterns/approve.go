package patterns

import "convene/contracts"

// approve is the step `approve: TEXT`, which waits for a person's yes. After a cancel it may await a resume,
// and so never return.
func (s scope) approve(text string, in Work) Work {
	question := contracts.Question{Step: s.id, Kind: contracts.AskApproval, Commit: in.commit, Text: text}
	return s.retryOnResume(func() Work {
		w := in
		answer, cancelled := s.host.Ask(question)
		if answer == contracts.OpenFirst {
			w = s.reviseByHand(w)
		}
		switch {
		case w.failed():
		case answer == contracts.OpenFirst:
			return s.approve(text, w)
		case cancelled:
			w = s.failAsCancelled(w)
		case answer != contracts.Yes:
			w = s.fail(w, contracts.Rejected, "a person said no to: "+text)
		}
		s.setFinalStatus(w)
		return w
	})
}
