package patterns

import "convene/contracts"

// parallel runs its steps side by side from one commit, then merges them.
func (s scope) parallel(step contracts.Step, in Work) Work {
	parts := s.fanOut(step.Steps, func(s scope, branch contracts.Step) Work { return s.run(branch, in) })
	w, edited := in, 0
	for _, p := range parts {
		w.failure = gravest(w.failure, p.failure)
		if p.commit != in.commit {
			edited++
		}
	}
	w = s.merge(w, parts)
	w.handOff = joint(parts)
	if edited > 1 {
		w = s.ledBy(w)
	}
	return w
}

// fanOut runs each step in a branch and a scope of its own, and waits for them all.
func (s scope) fanOut(steps []contracts.Step, do func(scope, contracts.Step) Work) []part {
	parts := make([]part, len(steps))
	futures := make([]Future, len(steps))
	for i, step := range steps {
		child := s.child(step.Label())
		parts[i].name = child.name()
		futures[i] = child.fork(func(s scope) Work { return do(s, step) })
	}
	for i, w := range s.waitAll(futures) {
		parts[i].Work = w
	}
	return parts
}
