package patterns

import "convene/contracts"

// MostCalls returns the most attempts that a flow can make before it ends or needs a person, if no limit on calls or
// money stops it sooner. It leaves out subcalls. It is a float, since nested plans overflow an int.
func MostCalls(spec contracts.RunSpec, retries int) float64 {
	c := newCallCounter(spec, retries)
	most := c.step(spec.Flow) + c.passChecks()
	if review, ok := finalReview(spec); ok {
		most += c.step(review)
	}
	return most
}

// callCounter counts attempts in the worst case. A method that is named after a function of a pattern counts the
// attempts of that function.
type callCounter struct {
	retries float64
	// fallbacks is the length of the longest list of fallbacks.
	fallbacks float64
	// suggestions is how many more agents a job can reach through agents that decline it.
	suggestions float64
	flowEdits   bool
}

func newCallCounter(spec contracts.RunSpec, retries int) callCounter {
	var mostFallbacks, suggestible int
	reachable := map[contracts.AgentName]bool{} // no job visits an agent twice
	for _, agent := range spec.Agents {
		mostFallbacks = max(mostFallbacks, len(agent.Fallback))
		for _, fallback := range agent.Fallback {
			reachable[fallback] = true
		}
		if agent.Suggestible() {
			reachable[agent.Name] = true
			suggestible++
		}
	}
	return callCounter{
		retries:     float64(retries),
		fallbacks:   float64(mostFallbacks),
		suggestions: float64(min(suggestible, len(reachable)-mostFallbacks)),
		flowEdits:   spec.Edits(spec.Flow),
	}
}

// callWithoutTakeover counts the first attempt, its retries and the fallbacks.
func (c callCounter) callWithoutTakeover() float64 { return 1 + c.retries + c.fallbacks }

// call counts the whole ladder, for a role that can neither ask a question nor decline.
func (c callCounter) call() float64 { return c.callWithoutTakeover() + 1 }

// workCall counts a call whose every retry follows a question to the leader, and which every agent declines.
func (c callCounter) workCall() float64 {
	return c.call() + c.retries*c.callWithoutTakeover() + c.suggestions
}

// fixUntilPass counts the fixes of a check, and a review of test edits for each time that it runs.
func (c callCounter) fixUntilPass() float64 { return (c.retries+1)*c.call() + c.retries*c.workCall() }

func (c callCounter) passChecks() float64 {
	if !c.flowEdits {
		return 0
	}
	return c.fixUntilPass()
}

func (c callCounter) step(step contracts.Step) float64 {
	var children float64
	for _, child := range step.Children() {
		children += c.step(child)
	}
	branches := float64(len(step.Steps))
	switch step.Kind {
	case contracts.AgentStep:
		if step.Agent == contracts.Auto {
			return c.call() + c.workCall()
		}
		return c.workCall()
	case contracts.AuctionStep:
		const runnerUp = 1
		return branches*c.call() + c.workCall() + runnerUp
	case contracts.CheckStep:
		return c.fixUntilPass()
	case contracts.CheckpointStep:
		return c.call()
	case contracts.ChainStep:
		return c.chain(step.Steps)
	case contracts.ParallelStep:
		conflicts := (branches - 1) * c.workCall()
		return children + conflicts
	case contracts.ParallelDecisionStep:
		testReviews := branches * c.call()
		judge := c.call()
		borrow := c.workCall() + c.call()
		return children + testReviews + judge + borrow
	case contracts.BuilderReviewerStep:
		reviews := float64(len(step.Reviewers)) * c.call()
		if step.Worker == nil {
			return reviews
		}
		return float64(step.Rounds) * (children + c.passChecks() + reviews)
	case contracts.BacklogStep:
		repairs := maxItemSendBacks * (c.workCall() + c.passChecks())
		return c.call() + float64(len(step.Backlog.Items))*(children+repairs)
	case contracts.LeaderWorkerStep:
		return c.leaderWorker(step.Plan, children)
	}
	return 0
}

func (c callCounter) chain(links []contracts.Step) float64 {
	var total, segment float64
	for _, link := range withCheckpoints(links, contracts.Leader) {
		segment += c.step(link)
		if isCheckpoint(link) {
			total += (1 + maxSendBacks) * segment
			segment = 0
		}
	}
	return total + segment
}

// leaderWorker takes the plan if it is written by hand, and the count for the worker step.
func (c callCounter) leaderWorker(plan *contracts.Plan, worker float64) float64 {
	planning := c.call()
	tasks := float64(contracts.MaxCards)
	merges := tasks * tasks / 2 // each task may come after all those before it
	if plan != nil {
		planning = 0
		tasks = float64(len(plan.Tasks))
		merges = tasks
		for _, card := range plan.Tasks {
			merges += float64(len(card.After))
		}
	}
	takeover := worker + tasks*c.fixUntilPass()
	accepting := (1+maxSendBacks)*(c.call()+c.passChecks()) + maxSendBacks*c.workCall()
	return planning + tasks*(worker+c.fixUntilPass()) + merges*c.workCall() + takeover + accepting
}
