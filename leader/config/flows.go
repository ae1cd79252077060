package config

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convene/contracts"
)

//go:embed flows/*.yaml
var builtinFiles embed.FS

var flowsSchema = typed("object").with("additionalProperties", ref("step"))

// flow is a named step, before or after it is read.
type flow[T any] struct {
	name string
	body T
}

func flowNames[T any](flows map[string]flow[T]) (names []string) {
	for _, folded := range slices.Sorted(maps.Keys(flows)) {
		names = append(names, flows[folded].name)
	}
	return names
}

func (r *reader) declareBuiltinFlows() {
	entries, _ := builtinFiles.ReadDir("flows") // embedded files cannot fail
	for _, entry := range entries {
		data, _ := builtinFiles.ReadFile("flows/" + entry.Name())
		name := strings.TrimSuffix(entry.Name(), ".yaml")
		r.builtin[name] = r.parse(&source{name: "built-in " + entry.Name()}, string(data))
		r.flows[name] = flow[*node]{name, r.builtin[name]}
	}
}

// builtinPart gives what the built-in flow of a pattern writes under a key, even if the project replaces that flow.
func (r *reader) builtinPart(kind contracts.StepKind, name string) *node {
	return r.builtin[string(kind)].get(string(kind)).get(name)
}

func (r *reader) declareFlows(n *node) {
	for _, p := range r.entries(n, "flows by name") {
		r.checkName(p.key)
		name := p.key.text
		if other, taken := r.flows[fold(name)]; taken && other.body.source == p.key.source {
			r.report(p.key.position, "%s and %s differ only in case or punctuation, so they name one flow; rename one", quote(other.name), quote(name))
		} else if !p.value.null() {
			r.flows[fold(name)] = flow[*node]{name, p.value}
		}
	}
}

// resolveFlows reads every flow, used or not, so that a mistake shows when it is made.
func (r *reader) resolveFlows() map[string]flow[contracts.Step] {
	flows := map[string]flow[contracts.Step]{}
	for _, name := range flowNames(r.flows) {
		flows[fold(name)] = flow[contracts.Step]{name, r.readFlow(r.flows[fold(name)])}
	}
	return flows
}

func (r *reader) readFlow(f flow[*node]) contracts.Step {
	r.including = append(r.including, f.name)
	defer func() { r.including = r.including[:len(r.including)-1] }()
	body, _ := step(anywhere).get(r, f.body)
	return body
}

// included is the form of a `flow:` step's value.
func included() form[flow[contracts.Step]] {
	return refine(filled, func(r *reader, n *node, name string) (none flow[contracts.Step], err error) {
		f, known := r.flows[fold(name)]
		switch start := slices.Index(r.including, f.name); {
		case !known:
			return none, errors.New(unknown("flow", name, flowNames(r.flows)))
		case start >= 0:
			return none, fmt.Errorf("the flow %s includes itself (%s → %s), so it would never end",
				quote(f.name), strings.Join(r.including[start:], " → "), f.name)
		case len(r.including) > contracts.MaxNesting:
			return none, errors.New(tooDeep)
		}
		r.spend(n.position, f.body.size)
		return flow[contracts.Step]{f.name, r.readFlow(f)}, nil
	})
}

// inline puts a flow in the place of the step that names it. Where both
// have a name, a task or a condition, a chain of one link keeps the two apart.
func inline(outer contracts.Step, f flow[contracts.Step]) contracts.Step {
	inner := f.body
	if outer.Name != "" && inner.Name != "" || outer.Task != "" && inner.Task != "" || outer.If != "" && inner.If != "" {
		inner = contracts.Step{Kind: contracts.ChainStep, Steps: []contracts.Step{inner}}
	}
	inner.Name = cmp.Or(outer.Name, inner.Name, f.name)
	inner.Task, inner.If, inner.Stance = cmp.Or(outer.Task, inner.Task), cmp.Or(outer.If, inner.If), outer.Stance
	return inner
}
