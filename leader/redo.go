package leader

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader/config"
	"convene/logs"
)

// RedoRequest is what the user asks of a redo.
type RedoRequest struct {
	Step contracts.StepID
	// Tell, if set, is an amendment for the step.
	Tell *string
	// Agent is [NAME=]CLI[:MODEL], for the step alone.
	Agent string
	// Flags that are set replace those that the earlier run had.
	Flags contracts.Flags
}

// Redo records a new run that does one step of an earlier run again, and returns its first execution. It only reads the
// earlier run, which may be going on.
func (p *Project) Redo(dir logs.Dir, request RedoRequest) (*Execution, error) {
	earlier, err := logs.ReadFlow(dir)
	if err != nil {
		return nil, err
	}
	redo, err := newRedo(earlier, request)
	if err != nil {
		return nil, err
	}
	redo.Queue = earlierQueue(earlier, redo)
	inherited := inheritanceFrom(earlier, redo.Covers)
	if request.Tell != nil {
		tell := TellRequest{Step: redo.Step, Text: *request.Tell, Flags: request.Flags}
		amendment, err := p.newAmendment(earlier, tell)
		if err != nil {
			return nil, fmt.Errorf("--tell: %w", err)
		}
		amendment.ForRedo = true
		inherited = append(inherited, contracts.Event{Amendment: &amendment})
	}
	s, err := p.loadSettings(earlier, p.redoSpec(earlier.Spec, redo), request.Flags)
	if err != nil {
		return nil, err
	}
	prepared := &PreparedRun{project: p, settings: s, inherited: inherited}
	return prepared.Start()
}

// redoSpec returns the earlier run's spec under a new id and branch.
func (p *Project) redoSpec(spec contracts.RunSpec, redo contracts.Redo) contracts.RunSpec {
	spec.Version = contracts.JournalVersion
	spec.Redos = append(slices.Clip(spec.Redos), redo)
	stem := strings.TrimSuffix(strings.TrimRight(string(spec.Run), "0123456789abcdef"), "-")
	spec.Run = unusedRunID(p.checkout.RecordsPath(), stem)
	if spec.Branch != "" {
		spec.Branch = defaultBranch(spec.Run)
	}
	spec.Apply = false // the user's files may hold the earlier result by now
	return spec
}

func newRedo(earlier *logs.Run, request RedoRequest) (contracts.Redo, error) {
	redo := contracts.Redo{Run: earlier.Spec.Run, Step: request.Step}
	if err := validateRedoStep(earlier, redo.Step); err != nil {
		return redo, err
	}
	if request.Agent == "" {
		return redo, nil
	}
	name, choice, _ := config.SplitAgentFlag(request.Agent)
	redo.Agent = contracts.AgentName(name)
	redo.Choice = choice
	if strings.TrimSpace(choice) == "" {
		return redo, fmt.Errorf("--agent: %q names no CLI: write [NAME=]CLI[:MODEL]", request.Agent)
	}
	return redo, validateRedoAgent(earlier, redo)
}

func validateRedoStep(earlier *logs.Run, step contracts.StepID) error {
	if earlier.Step(step) == nil {
		return earlier.NoSuchStep(step)
	}
	if step == contracts.BaseStep {
		return fmt.Errorf("%s is no step of the flow, and every run does it anew: name another", step)
	}
	caller := step
	for earlier.Step(caller).IsSubcall {
		caller = contracts.StepID(path.Dir(string(caller)))
	}
	if caller != step {
		return fmt.Errorf("only the agent of %s can ask for %s again: redo %[1]s", caller, step)
	}
	return nil
}

// validateRedoAgent refuses a choice that would have changed none of the calls of a step that has ended.
func validateRedoAgent(earlier *logs.Run, redo contracts.Redo) error {
	var agents []contracts.AgentName
	for _, e := range earlier.Replies {
		if redo.Covers(e.Step, e.Reply.Owner) && !slices.Contains(agents, e.Reply.Agent) {
			agents = append(agents, e.Reply.Agent)
		}
	}
	status := earlier.Step(redo.Step).Status
	hasRun := status == contracts.StepDone || status == contracts.StepFailed
	switch {
	case !hasRun || slices.ContainsFunc(agents, redo.Changes):
		return nil
	case len(agents) == 0:
		return fmt.Errorf("--agent: %s called no agent: leave the flag out, or name another step", redo.Step)
	}
	return fmt.Errorf("--agent: it changes none of the agents of %s, which are: %s", redo.Step, textutil.List(agents))
}
