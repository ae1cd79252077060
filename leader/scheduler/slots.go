package scheduler

import "convene/contracts"

// slots counts the launches in flight.
//
// An agent waits for its subcalls, so they must not wait for it to free a slot. One of them at a time borrows the
// agent's own.
type slots struct {
	taken   int
	byAgent map[contracts.AgentName]int
	// borrowable has an entry for each step with a launch in flight, which is false while a subcall has its slot.
	borrowable map[contracts.StepID]bool
}

func newSlots() slots {
	return slots{byAgent: map[contracts.AgentName]int{}, borrowable: map[contracts.StepID]bool{}}
}

func (x *execution) hasSlotFor(call contracts.Call) bool {
	if x.slots.canBorrow(call) {
		return true
	}
	agentLimit := x.Agents[call.Agent].Jobs
	agentIsFull := agentLimit > 0 && x.slots.byAgent[call.Agent.Unaliased()] >= agentLimit
	return x.slots.taken < x.Limits.Jobs && !agentIsFull
}

func (s *slots) canBorrow(call contracts.Call) bool {
	return call.Subcall != nil && s.borrowable[call.Subcall.Parent]
}

// acquire takes a slot, and returns the function that frees it.
func (s *slots) acquire(call contracts.Call) (release func()) {
	s.borrowable[call.Step] = true
	if s.canBorrow(call) {
		return s.borrow(call)
	}
	s.taken++
	s.byAgent[call.Agent.Unaliased()]++
	return func() {
		s.taken--
		s.byAgent[call.Agent.Unaliased()]--
		delete(s.borrowable, call.Step)
	}
}

func (s *slots) borrow(call contracts.Call) (release func()) {
	parent := call.Subcall.Parent
	s.borrowable[parent] = false
	return func() {
		if _, running := s.borrowable[parent]; running {
			s.borrowable[parent] = true
		}
		delete(s.borrowable, call.Step)
	}
}
