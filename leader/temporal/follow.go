package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"convene/contracts"
	"convene/leader"
	"convene/leader/scheduler"
	"convene/worker/workspace"
)

const (
	pollTimeout = 15 * time.Second
	// The pause between polls is a tenth of the time since the last event, within these bounds.
	minPollPause = 100 * time.Millisecond
	maxPollPause = time.Second
	// waitReportInterval is how often the client looks for a reason that the run is waiting.
	waitReportInterval = 10 * time.Second
)

// follow mirrors a workflow's events and sends it the inbox's, until the execution ends. It waits out an outage of
// any length, and returns any other error.
func (c *Cluster) follow(
	ctx context.Context, execution leader.ClusterExecution, remote *workspace.Remote, p *poller,
) (contracts.ExecutionEnd, error) {
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReporting()
	go c.reportWaiting(reporting, execution.Agents, p)

	cancelled := ctx.Done()
	lastEvent := time.Now()
	var pause time.Duration
	for {
		select {
		case event := <-execution.Inbox:
			p.outbox = append(p.outbox, event)
		case <-cancelled:
			p.outbox = append(p.outbox, contracts.Event{Cancel: &struct{}{}})
			cancelled = nil
		case <-time.After(pause):
		}
		next, err := p.poll(execution.Run.LastSeq)
		p.setLastError(err)
		if err != nil && !isTransient(err) {
			return contracts.ExecutionEnd{}, explainPollError(err)
		}
		if err := mirror(execution, remote, next.Events); err != nil {
			return contracts.ExecutionEnd{}, err
		}
		if next.End != nil {
			return *next.End, nil
		}
		if len(next.Events) > 0 {
			lastEvent = time.Now()
		}
		pause = min(max(time.Since(lastEvent)/10, minPollPause), maxPollPause)
	}
}

// isTransient reports whether an error from Temporal can pass with no change on this machine.
func isTransient(err error) bool {
	switch {
	case errors.Is(err, context.DeadlineExceeded), isA[*serviceerror.DeadlineExceeded](err):
		return true // the server is slow, or no machine took the query
	case isA[*serviceerror.Unavailable](err), isA[*serviceerror.Canceled](err), isA[*serviceerror.Internal](err):
		return true // the server is down, or went down during the request
	case isA[*serviceerror.ResourceExhausted](err), isA[*serviceerror.Aborted](err):
		return true // the server is busy
	case isA[*serviceerror.NamespaceNotActive](err), isA[*serviceerror.NamespaceUnavailable](err):
		return true // the namespace is failing over
	case isA[*serviceerror.FailedPrecondition](err), isA[*serviceerror.WorkflowNotReady](err):
		return true // no machine is polling, or the one that had the workflow died
	}
	return false
}

func explainPollError(err error) error {
	if isA[*serviceerror.NotFound](err) {
		return fmt.Errorf("the cluster no longer has the run: %w", err)
	}
	return fmt.Errorf("cannot follow the run in Temporal: %w\nIt may still be going on there. Check the server, "+
		"and TEMPORAL_NAMESPACE and TEMPORAL_API_KEY; a resume then attaches again", err)
}

// poller exchanges events with one workflow at a time.
type poller struct {
	client     client.Client
	workflowID string
	// outbox holds the events for the workflow's inbox. sent counts those that it has received.
	outbox []contracts.Event
	sent   int

	mu      sync.Mutex
	lastErr error
}

// switchTo changes the workflow. The whole outbox is sent again, since one that is ending may drop events.
func (p *poller) switchTo(workflowID string) {
	p.workflowID = workflowID
	p.sent = 0
}

// poll sends the outbox, and returns the events after seq.
func (p *poller) poll(seq int) (page, error) {
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	for p.sent < len(p.outbox) {
		if err := p.client.SignalWorkflow(ctx, p.workflowID, "", inboxSignal, p.outbox[p.sent]); err != nil {
			return page{}, err
		}
		p.sent++
	}
	response, err := p.client.QueryWorkflowWithOptions(ctx, &client.QueryWorkflowWithOptionsRequest{
		WorkflowID:           p.workflowID,
		QueryType:            eventsQuery,
		Args:                 []any{seq},
		QueryRejectCondition: enums.QUERY_REJECT_CONDITION_NOT_OPEN,
	})
	if err != nil {
		return page{}, err
	}
	if rejected := response.QueryRejected; rejected != nil {
		return page{}, serviceerror.NewNotFound("its workflow is " + rejected.GetStatus().String())
	}
	var next page
	if err := response.QueryResult.Get(&next); err != nil {
		return page{}, err
	}
	return next, nil
}

func (p *poller) setLastError(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastErr = err
}

func (p *poller) lastError() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastErr
}

// reportWaiting logs each new reason that the run is waiting, and when there is none any more, until ctx ends.
func (c *Cluster) reportWaiting(ctx context.Context, agents []scheduler.AgentInfo, p *poller) {
	reported := ""
	for sleep(ctx, waitReportInterval) {
		reason := c.waitReason(ctx, agents, p)
		switch {
		case ctx.Err() != nil:
			return
		case reason == reported:
		case reason == "":
			c.log("The cluster is back.")
		default:
			c.log("Waiting: " + reason)
		}
		reported = reason
	}
}

// waitReason returns what keeps the run from moving or from being followed, or "".
func (c *Cluster) waitReason(ctx context.Context, agents []scheduler.AgentInfo, p *poller) string {
	if err := c.findUnservedQueues(ctx, agents); err != nil {
		return err.Error()
	}
	if err := p.lastError(); err != nil {
		return "Temporal cannot say how the run stands: " + err.Error()
	}
	return ""
}
