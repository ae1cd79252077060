package contracts

// Amendment is what the user has added to the task while the run was going on, with `convene tell`.
type Amendment struct {
	// ID keeps an amendment that is sent twice from counting twice.
	ID Hash `json:"id"`
	// Step is the step that it is for. It is empty for the whole run.
	Step StepID `json:"step,omitempty"`
	Text string `json:"text"`
	// ForRedo says that it came with a redo of Step. Every call there gets it, so even one that only reads acts on it.
	ForRedo bool `json:"for_redo,omitempty"`
}

// IsFor reports whether a call must act on the amendment: it is in that step, or is fixing that step's work.
func (a Amendment) IsFor(call Call) bool {
	return call.Step.Within(a.Step) || call.Owner != "" && call.Owner.Within(a.Step)
}

// Concerns reports whether a call's brief has the amendment. Beyond those that must act on it, that is whoever shares
// the step's task, judges the whole work, or finishes it.
func (a Amendment) Concerns(call Call) bool {
	if a.IsFor(call) {
		return true
	}
	if call.TaskID != "" {
		return call.Owner != "" && a.Step.Within(call.Owner)
	}
	return call.Role != RoleWork || len(call.Brief.Fix.UnfinishedTasks) > 0
}

// AmendmentsToActOn returns the amendments in the call's brief that it must act on.
func (c Call) AmendmentsToActOn() []Amendment {
	var amendments []Amendment
	for _, amendment := range c.Brief.Amendments {
		if amendment.IsFor(c) {
			amendments = append(amendments, amendment)
		}
	}
	return append(amendments, c.Brief.Fix.Unheard...)
}
