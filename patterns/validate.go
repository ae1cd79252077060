package patterns

import (
	"errors"
	"fmt"

	"convene/contracts"
)

// validateStep returns an error if step, or a step inside it, cannot be run. The config reader accepts no such flow,
// but a resume reads its flow from the journal, which may be damaged or come from a later version.
func validateStep(spec contracts.RunSpec, step contracts.Step) error {
	switch step.Kind {
	case contracts.CheckStep, contracts.ApproveStep, contracts.BuilderReviewerStep,
		contracts.ChainStep, contracts.ParallelStep:
	case contracts.AgentStep:
		if step.Agent == contracts.Auto && len(spec.Candidates(step)) == 0 {
			return errors.New("`agent: auto` has no agent to choose")
		}
	case contracts.LeaderWorkerStep:
		if step.Worker == nil {
			return errors.New("a leader-worker has no worker")
		}
	case contracts.BacklogStep:
		if step.Worker == nil || step.Backlog == nil {
			return errors.New("a backlog has no worker or no list")
		}
	case contracts.ParallelDecisionStep, contracts.AuctionStep:
		if len(step.Steps) == 0 {
			return fmt.Errorf("a step of the kind %q has nothing to choose from", step.Kind)
		}
	case contracts.CheckpointStep:
		return errors.New("a checkpoint is outside any chain")
	default:
		return fmt.Errorf("this version of convene has no step of the kind %q: "+
			"upgrade it, or start a new run", step.Kind)
	}
	for _, child := range step.Children() {
		if step.Kind == contracts.ChainStep && isCheckpoint(child) {
			continue
		}
		if err := validateStep(spec, child); err != nil {
			return err
		}
	}
	return nil
}
