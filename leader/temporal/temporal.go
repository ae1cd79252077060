// Package temporal executes a run as a Temporal workflow, on the machines that run `convene serve`.
//
// The workflow (workflow.go) is the ordinary scheduler over another Runtime, whose effects are activities
// (activities.go). The machine that started the run (client.go) mirrors the workflow's events into its journal.
//
// Temporal's history holds only events and commit ids. Files and logs travel through the git remote, in bundles.
package temporal

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"convene/contracts"
)

// Every version of convene uses these names, so that it can find and refuse the work of another.
const (
	workflowName = "convene.sitting"

	// journalSignal carries a page of the events from before the workflow.
	journalSignal = "journal"
	// inboxSignal carries an event for the scheduler.Inbox.
	inboxSignal = "mail"
	// spendingSignal carries a spendingReport.
	spendingSignal = "spending"
	// acknowledgeSignal says that the run's journal has the execution's end, so the workflow may close.
	acknowledgeSignal = "collected"
	// eventsQuery returns the page of events after a sequence number.
	eventsQuery = "events"
)

const (
	attemptActivity = "convene.attempt"
	checkActivity   = "convene.check"
	gitActivity     = "convene.git"
)

const (
	// A machine that sends no heartbeat for heartbeatTimeout counts as dead.
	heartbeatTimeout  = 20 * time.Second
	heartbeatInterval = time.Second

	dialTimeout = 10 * time.Second
)

// Temporal refuses a payload of more than 2 MB.
const (
	maxPageSize = 1 << 20
	maxAnswer   = 256 << 10
)

// dial takes the namespace, TLS and the API key from Temporal's own variables and config file.
func dial(ctx context.Context, address string, v version) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read Temporal's settings: %w", err)
	}
	options.HostPort = address
	options.Identity = v.identity()
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		//nolint:staticcheck // Temporal is a name
		return nil, fmt.Errorf("Temporal at %s: %w\n"+
			"Check the address, and TEMPORAL_NAMESPACE, TEMPORAL_TLS and TEMPORAL_API_KEY", address, err)
	}
	return c, nil
}

// page is the result of eventsQuery: the next events of an execution and, with the last of them, its end.
type page struct {
	Events []contracts.Event
	End    *contracts.ExecutionEnd `json:"Ending"`
}

// firstPage returns as many of the events as fit in one payload, and at least one if there are any.
func firstPage(events []contracts.Event) []contracts.Event {
	size := 0
	for i, event := range events {
		size += len(contracts.JSON(event))
		if size > maxPageSize && i > 0 {
			return events[:i]
		}
	}
	return events
}
