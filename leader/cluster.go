package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader/scheduler"
	"convene/logs"
	"convene/worker/workspace"
)

// Cluster executes runs on other machines.
type Cluster interface {
	// RequireMachines returns an error unless machines are there to take the calls of these agents.
	RequireMachines([]scheduler.AgentInfo) error
	// IsExecuting reports whether the cluster still has the run's latest execution: in progress, or ended but not
	// acknowledged. It returns an error for an execution that this process could not attach to.
	IsExecuting(*logs.Run) (bool, error)
	// Execute starts an execution, or attaches to it, and mirrors its events until it ends. Cancelling ctx cancels the
	// run. After an error, the execution may go on without this process.
	Execute(context.Context, ClusterExecution) (contracts.ExecutionEnd, error)
	// Acknowledge tells the cluster that the journal has the end of the run's latest execution.
	Acknowledge(*logs.Run)
	// Close disconnects.
	Close()
}

// Dialer connects to the cluster at an address.
type Dialer func(address string) (Cluster, error)

// ClusterExecution is an execution as a Cluster sees it.
type ClusterExecution struct {
	Run  *logs.Run
	Repo *workspace.Repo
	// Attached means that the cluster has the execution already.
	Attached  bool
	Scheduler scheduler.Config
	// Remote is masked.
	Remote RemoteConfig
	// Agents are those that the flow names.
	Agents []scheduler.AgentInfo
	// Inbox delivers the answers and cancels that are posted on this machine.
	Inbox <-chan contracts.Event
	// Mirror journals an event that the cluster has recorded, and applies it to Run.
	Mirror func(contracts.Event) error
	// BeginNext journals the start of another execution with the same settings, and applies it to Run.
	BeginNext func() error
	// AppendLog adds what another machine logged to one of a step's files.
	AppendLog func(step contracts.StepID, file, text string)
}

// dialCluster connects to the run's cluster, if it has one.
func (e *Execution) dialCluster() error {
	where := e.settings.worker.Spec.Cluster
	if where == nil {
		return nil
	}
	cluster, err := e.project.options.Dial(where.Address)
	if err != nil {
		return err
	}
	e.cluster = cluster
	return nil
}

func (e *Execution) requireMachines() error {
	if e.cluster == nil {
		return nil
	}
	return e.cluster.RequireMachines(e.settings.flowAgents())
}

// attach joins the execution that the cluster has been running unwatched. The answers reach it through the inbox.
func (e *Execution) attach(flags contracts.Flags, answers []contracts.Event) error {
	changesLimits := flags.Budget != nil || flags.Timeout != 0 || flags.Jobs != 0
	if changesLimits || flags.Checks != nil {
		return errors.New("the run is going on in its cluster, under the limits and checks that it has: " +
			"resume it with no flags, or cancel it first")
	}
	e.attached = true
	for _, answer := range answers {
		if err := e.State().Dir.Post(answer); err != nil {
			return contracts.AsMachineError(err)
		}
	}
	return nil
}

func (e *Execution) runOnCluster(ctx context.Context, attended bool) (contracts.ExecutionEnd, error) {
	// The inbox stays open while a cancelled run saves its work.
	forwarding, stopForwarding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopForwarding()
	inbox := make(chan contracts.Event)
	go e.State().Dir.WatchInbox(forwarding, func(event contracts.Event) {
		select {
		case inbox <- event:
		case <-forwarding.Done():
		}
	})
	return e.cluster.Execute(ctx, ClusterExecution{
		Run:       e.State(),
		Repo:      e.settings.worker.Repo,
		Attached:  e.attached,
		Scheduler: e.settings.schedulerConfig(attended),
		Remote:    e.settings.remoteConfig(e.State().Spec),
		Agents:    e.settings.flowAgents(),
		Inbox:     inbox,
		Mirror:    e.mirror,
		BeginNext: func() error { return e.recorder.record(contracts.Event{Execution: new(e.settings.execution)}) },
		AppendLog: e.appendLog,
	})
}

func (e *Execution) mirror(event contracts.Event) error {
	if last := e.State().LastSeq; event.Seq != last+1 {
		return fmt.Errorf("the cluster sent event %d after %d", event.Seq, last)
	}
	return e.recorder.append(event)
}

func (e *Execution) appendLog(step contracts.StepID, file, text string) {
	err := e.State().Dir.Append(step, file, e.settings.masker.Mask(text))
	e.recorder.warnUnwritten(err)
}

// flowAgents returns the agents that the flow names.
func (s *settings) flowAgents() []scheduler.AgentInfo {
	all := s.schedulerConfig(false).Agents
	var named []scheduler.AgentInfo
	for _, name := range s.worker.Spec.LaunchNames() {
		named = append(named, all[name])
	}
	return named
}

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
