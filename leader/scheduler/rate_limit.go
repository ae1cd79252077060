package scheduler

import (
	"crypto/sha256"
	"fmt"
	"time"

	"convene/contracts"
)

// rateLimiter keeps back every agent on an account that is logged out, or on a model that is rate-limited there.
//
// Providers limit each model apart, and few errors say whether a limit is wider. If it is, each other model finds
// that out with one refused request, which costs nothing.
type rateLimiter struct {
	loggedOut map[string]contracts.Blocker // by account
	limited   map[accountModel]*modelLimit
	// waited is the time that the execution has spent on rate limits, up to waitedTo. Waits that overlap count once.
	waited   time.Duration
	waitedTo time.Time
}

func newRateLimiter() rateLimiter {
	return rateLimiter{loggedOut: map[string]contracts.Blocker{}, limited: map[accountModel]*modelLimit{}}
}

type accountModel struct{ account, model string }

type modelLimit struct {
	// blocker.Until is when to try again.
	blocker contracts.Blocker
	// failures counts the limits that the model has met in a row.
	failures int
}

func (l *modelLimit) active(now time.Time) bool { return now.Before(l.blocker.Until) }

func (x *execution) limitOf(agent contracts.AgentName) *modelLimit {
	key := accountModel{account: x.Agents[agent].Account, model: x.Agents[agent].Model}
	if x.rateLimits.limited[key] == nil {
		x.rateLimits.limited[key] = &modelLimit{}
	}
	return x.rateLimits.limited[key]
}

// blockerOf returns an agent's failed login, which has no end, or else its latest limit, which may be over.
func (x *execution) blockerOf(agent contracts.AgentName) contracts.Blocker {
	if blocker, loggedOut := x.rateLimits.loggedOut[x.Agents[agent].Account]; loggedOut {
		return blocker
	}
	return x.limitOf(agent).blocker
}

// block keeps back an agent's account after a failed login. After a limit it keeps back the agent's model until the
// reset, and at least for a back-off that grows.
func (b branch) block(agent contracts.AgentName, blocker contracts.Blocker) {
	if blocker.Reason == contracts.NoLogin {
		blocker.Until = time.Time{}
		b.rateLimits.loggedOut[b.Agents[agent].Account] = blocker
		return
	}
	limit := b.limitOf(agent)
	now := b.rt.Now()
	if limit.active(now) && !blocker.Until.After(limit.blocker.Until) {
		return // launches that were in flight together meet the same limit
	}
	limit.failures++
	if retry := now.Add(b.backOff(limit.failures)); retry.After(blocker.Until) {
		blocker.Until = retry
	}
	limit.blocker = blocker
}

// backOff doubles from two seconds to about four minutes. Up to half as much again is added, differently for each
// run, so that runs which met one limit do not return together.
func (x *execution) backOff(failures int) time.Duration {
	delay := time.Second << min(failures, 8)
	jitter := sha256.Sum256(fmt.Append(nil, x.Spec.Run, failures))[0]
	return delay + delay*time.Duration(jitter)/512
}

// resetBackOff forgets a model's failures once a launch has got through.
func (b branch) resetBackOff(agent contracts.AgentName) {
	if limit := b.limitOf(agent); !limit.active(b.rt.Now()) {
		limit.failures = 0
	}
}

// withFallbacks returns the call as asked, and then as each fallback that is able would make it. Each has its
// agent's alias, if a redo gives it one.
func (x *execution) withFallbacks(asked contracts.Call) []contracts.Call {
	calls := []contracts.Call{asked}
	first, _ := x.Spec.Agents.Find(asked.Agent)
	for _, name := range first.Fallback {
		fallback, _ := x.Spec.Agents.Find(name)
		if call, able := asked.Reassign(fallback); able && name != contracts.Human {
			calls = append(calls, call)
		}
	}
	for i, call := range calls {
		calls[i].Agent = x.Spec.Redos.AgentFor(call)
	}
	return calls
}

// firstUnblocked returns the call as the first agent that is not blocked would make it.
func (b branch) firstUnblocked(asked contracts.Call) (contracts.Call, bool) {
	for _, call := range b.withFallbacks(asked) {
		blocker := b.blockerOf(call.Agent)
		if blocker.Reason != contracts.NoLogin && !b.rt.Now().Before(blocker.Until) {
			return call, true
		}
	}
	return asked, false
}

// soonestToEnd returns the blocker that ends first, of the call's agent and its fallbacks.
func (x *execution) soonestToEnd(asked contracts.Call) contracts.Blocker {
	calls := x.withFallbacks(asked)
	soonest := x.blockerOf(calls[0].Agent)
	for _, call := range calls {
		other := x.blockerOf(call.Agent)
		if other.Until.IsZero() {
			continue
		}
		if soonest.Until.IsZero() || other.Until.Before(soonest.Until) {
			soonest = other
		}
	}
	return soonest
}

// waitForRateLimit waits until an agent may take the call, or pauses the step if none may within limits.wait.
func (b branch) waitForRateLimit(asked contracts.Call) {
	blocker := b.soonestToEnd(asked)
	if blocker.Until.IsZero() || !b.rateLimits.allowWait(b.rt.Now(), blocker.Until, b.Limits.Wait) {
		b.parkUnlessSteered(asked.Step, blocker)
		return
	}
	b.recordOrPark(contracts.Event{Step: asked.Step, Blocker: &blocker})
	b.whileBusy(func() {
		b.rt.Await(blocker.Until, func() bool { return b.stopping() || b.isSteered(asked.Step) })
	})
}

// allowWait counts a wait toward the execution's total, unless that would pass the limit.
func (r *rateLimiter) allowWait(from, until time.Time, limit time.Duration) bool {
	if r.waitedTo.After(from) {
		from = r.waitedTo
	}
	extra := max(until.Sub(from), 0)
	if r.waited+extra > limit {
		return false
	}
	r.waited += extra
	r.waitedTo = from.Add(extra)
	return true
}
