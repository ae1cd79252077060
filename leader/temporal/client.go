package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"convene/contracts"
	"convene/leader"
	"convene/leader/scheduler"
	"convene/logs"
	"convene/worker/workspace"
)

const acknowledgeTimeout = 5 * time.Second

// Cluster is a leader.Cluster on Temporal.
type Cluster struct {
	client  client.Client
	version version
	log     func(string)
}

// Dialer returns a leader.Dialer for this build of convene. log receives what keeps a run waiting.
func Dialer(buildVersion string, log func(string)) leader.Dialer {
	return func(address string) (leader.Cluster, error) {
		v := parseVersion(buildVersion)
		c, err := dial(context.Background(), address, v)
		if err != nil {
			return nil, err
		}
		return &Cluster{client: c, version: v, log: log}, nil
	}
}

// Close disconnects.
func (c *Cluster) Close() { c.client.Close() }

// workflowID names the workflow of a run's latest execution. It is the same in every version of convene, so that no
// version starts a run that another is still executing.
func workflowID(run *logs.Run) string {
	return fmt.Sprintf("convene/%s/%d", run.Spec.Run, run.ExecutionBegan.UnixMilli())
}

// IsExecuting reports whether the workflow of the run's latest execution is open.
func (c *Cluster) IsExecuting(run *logs.Run) (bool, error) {
	description, err := c.client.DescribeWorkflow(context.Background(), workflowID(run), "")
	if isA[*serviceerror.NotFound](err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("ask Temporal about the run: %w", err)
	}
	if description.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return false, nil
	}
	if other := versionOfSharedQueue(description.TaskQueueName); other != c.version {
		return false, fmt.Errorf(`%[1]s is going on in its cluster under another version of convene (%[2]s). Either:
  keep a machine serving with that version, and use that version to resume or cancel the run; or
  run: temporal workflow terminate --address %[3]s --workflow-id %[4]s
  and then convene resume %[1]s, which repeats the calls that this machine has not heard of`,
			run.Spec.Run, other, run.Spec.Cluster.Address, workflowID(run))
	}
	return true, nil
}

// Execute starts the execution's workflow, unless it is attaching to one, and mirrors it until it ends. If its
// history fills up, the run goes on in another.
func (c *Cluster) Execute(ctx context.Context, execution leader.ClusterExecution) (contracts.ExecutionEnd, error) {
	remote, err := execution.Repo.Remote(execution.Run.Spec.Cluster.Remote)
	if err != nil {
		return contracts.ExecutionEnd{}, err
	}
	p := &poller{client: c.client}
	for {
		if err := c.begin(execution, remote); err != nil {
			return contracts.ExecutionEnd{}, err
		}
		p.switchTo(workflowID(execution.Run))
		end, err := c.follow(ctx, execution, remote, p)
		if err != nil || end.Reason != scheduler.RuntimeFull {
			return end, err
		}
		c.Acknowledge(execution.Run)
		execution.Attached = false
		if err := execution.BeginNext(); err != nil {
			return contracts.ExecutionEnd{}, err
		}
	}
}

// begin gives the execution a workflow that has the journal. Each step is safe to repeat, so a crash half way leaves
// nothing stuck.
func (c *Cluster) begin(execution leader.ClusterExecution, remote *workspace.Remote) error {
	journal, err := readJournal(execution.Run.Dir)
	if err != nil {
		return err
	}
	if !execution.Attached {
		if err := c.startWorkflow(execution, remote, len(journal)); err != nil {
			return err
		}
	}
	if hasWorkflowEvents(journal) {
		return nil
	}
	return c.sendJournal(workflowID(execution.Run), journal)
}

func readJournal(dir logs.Dir) ([]contracts.Event, error) {
	var journal []contracts.Event
	err := logs.NewReader(dir).ReadNew(func(event contracts.Event) { journal = append(journal, event) })
	return journal, err
}

// hasWorkflowEvents reports whether the latest execution's workflow has certainly begun. Before it does, this machine
// records only the start of the execution and some answers.
func hasWorkflowEvents(journal []contracts.Event) bool {
	last := journal[len(journal)-1]
	return last.Execution == nil && last.Answer == nil
}

func (c *Cluster) startWorkflow(execution leader.ClusterExecution, remote *workspace.Remote, events int) error {
	spec := execution.Run.Spec
	files := map[string]string{configFile: string(contracts.JSON(execution.Remote))}
	config, err := remote.PushBundle(configRef(spec.Run, events), files, spec.Base)
	if err != nil {
		return err
	}
	// The run's other refs go too, since clean may have taken them off the remote.
	if err := remote.PushRun(spec.Run); err != nil {
		return err
	}
	input := workflowInput{
		Version:       c.version,
		Scheduler:     execution.Scheduler,
		Config:        configLocation{Run: spec.Run, Remote: spec.Cluster.Remote, Bundle: config, Execution: events},
		EarlierEvents: events,
	}
	input.Scheduler.Spec = spec // the journal's copy is masked
	options := client.StartWorkflowOptions{ID: workflowID(execution.Run), TaskQueue: c.version.sharedQueue()}
	if _, err := c.client.ExecuteWorkflow(context.Background(), options, workflowName, input); err != nil {
		return fmt.Errorf("start the workflow: %w", err)
	}
	return nil
}

func (c *Cluster) sendJournal(id string, journal []contracts.Event) error {
	for len(journal) > 0 {
		events := firstPage(journal)
		if err := c.client.SignalWorkflow(context.Background(), id, "", journalSignal, events); err != nil {
			return fmt.Errorf("send the journal: %w", err)
		}
		journal = journal[len(events):]
	}
	return nil
}

// Acknowledge lets the workflow close. If the signal is lost, an idle workflow stays open.
func (c *Cluster) Acknowledge(run *logs.Run) {
	ctx, cancel := context.WithTimeout(context.Background(), acknowledgeTimeout)
	defer cancel()
	_ = c.client.SignalWorkflow(ctx, workflowID(run), "", acknowledgeSignal, nil)
}

// isA reports whether err is, or wraps, an E.
func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
