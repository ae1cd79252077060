package leader

import (
	"context"
	"errors"
	"fmt"

	"convene/contracts"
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
	// Inbox delivers the events that other commands post on this machine.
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

// attachIfOnCluster starts a process for a run that a cluster is executing with none attached, since only an attached
// process passes the inbox on. It returns any other run as it is.
func (p *Project) attachIfOnCluster(run *logs.Run) (*logs.Run, error) {
	if run.Spec.Cluster == nil || run.Outcome() != contracts.Interrupted {
		return run, nil
	}
	cluster, err := p.options.Dial(run.Spec.Cluster.Address)
	if err != nil {
		return nil, contracts.AsMachineError(err)
	}
	defer cluster.Close()
	executing, err := cluster.IsExecuting(run)
	if err != nil {
		return nil, err
	}
	if !executing {
		return run, nil
	}
	return p.resumeInBackground(run)
}
