package leader

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker/workspace"
)

// validateForCluster returns the reason that the run cannot go to a cluster, or nil.
func (s *settings) validateForCluster() error {
	spec := s.worker.Spec
	if _, err := s.worker.Repo.Remote(spec.Cluster.Remote); err != nil {
		return fmt.Errorf("--temporal: %w: add one, or name another with --remote", err)
	}
	if spec.Uncommitted {
		return errors.New("--temporal would push your uncommitted files to the remote: " +
			"commit them, or leave them out with --base HEAD")
	}
	if len(spec.Attachments) > 0 {
		return errors.New("--temporal would push the attached files to the remote, the only way to other machines: " +
			"commit them and start a run without --attach, or run without --temporal")
	}
	if commands := logs.MaskedCommands(s.remoteConfig(spec)); len(commands) > 0 {
		return fmt.Errorf("--temporal sends no secret to other machines, and `%s` holds one: "+
			"write it as a $VARIABLE, and list that in workspace.env", commands[0])
	}
	if err := validateBacklogForCluster(spec); err != nil {
		return err
	}
	if features := s.localOnlyFeatures(); len(features) > 0 {
		return fmt.Errorf("--temporal cannot have what lives on this machine: %s. "+
			"Leave that out, or run without --temporal", textutil.List(features))
	}
	return cmp.Or(append(s.validateServers(), s.validateGuidanceForCluster())...)
}

// localOnlyFeatures describes what the run uses that works only on the machine that starts it.
func (s *settings) localOnlyFeatures() []string {
	spec := s.worker.Spec
	var features []string
	if spec.Cache {
		features = append(features, "--cache")
	}
	spec.Flow.Walk(func(step contracts.Step) {
		if step.Agent == contracts.Human {
			features = append(features, "the agent human")
		}
	})
	for _, name := range append(spec.LaunchNames(), contracts.Leader, contracts.Reviewer) {
		agent := s.config.Agents[name]
		if len(agent.Tools) > 0 || agent.Memory || slices.Contains(agent.Fallback, contracts.Human) {
			features = append(features, fmt.Sprintf("the tools, memory or human fallback of %s", name))
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// Temporal refuses a payload of more than 2 MB, and the run spec is one.
const maxBacklogOnCluster = 1 << 20

func validateBacklogForCluster(spec contracts.RunSpec) error {
	list := spec.Backlog()
	if list == nil {
		return nil
	}
	const remedy = "split the list, move its material to a file of the project, or run without --temporal"
	if size := len(contracts.JSON(list)); size > maxBacklogOnCluster {
		return fmt.Errorf("--temporal sends the list in one message, and its %d KiB are past the limit of %d KiB: %s",
			size>>10, maxBacklogOnCluster>>10, remedy)
	}
	return nil
}

// validateGuidanceForCluster refuses a run whose agents would lack instructions or restrictions on another machine.
// Files that git ignores are never sent there.
func (s *settings) validateGuidanceForCluster() error {
	var missing []string
	for _, name := range s.worker.Spec.LaunchNames() {
		guide, err := s.guides().For(s.config.Agents[name])
		if err != nil {
			return err
		}
		for _, origin := range guide.Sources {
			isCopied := slices.ContainsFunc(s.worker.Copies, func(copied string) bool {
				return workspace.Contains(copied, origin.Path)
			})
			if origin.Local && !path.IsAbs(origin.Path) && !isCopied && !slices.Contains(missing, origin.Path) {
				missing = append(missing, origin.Path)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("--temporal sends no file that git ignores, and these instruct or restrict the agents: %s. "+
		"Commit them, or name them in workspace.copy so that each machine uses its own", textutil.List(missing))
}
