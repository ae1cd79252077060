package temporal

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

// Cluster is a leader.Cluster on Temporal.
type Cluster struct {
	client client.Client
	tell   func(string)
}

// Dialer gives the way to reach a cluster. tell is told what keeps a run waiting.
func Dialer(tell func(string)) leader.Dialer {
	return func(address string) (leader.Cluster, error) {
		c, err := dial(context.Background(), address)
		return &Cluster{c, tell}, err
	}
}

func workflowID(run *logs.Run) string {
	return fmt.Sprintf("convene/%s/%d", run.Charter.Run, run.Sat.UnixMilli())
}

// Conducting reports whether the run's latest sitting is going on, or has ended and waits to be collected.
func (c *Cluster) Conducting(run *logs.Run) (bool, error) {
	description, err := c.client.DescribeWorkflow(context.Background(), workflowID(run), "")
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return false, nil
	}
	return err == nil && description.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

// Conduct starts the sitting, unless it is going on already, and mirrors it until it ends.
func (c *Cluster) Conduct(ctx context.Context, l *leader.Leader, terms leader.Terms, mail <-chan contracts.Event) (contracts.Ending, error) {
	remote, err := l.Worker.Repo.Remote(l.Run.Charter.Cluster.Remote)
	if err == nil {
		err = c.open(l, remote, terms)
	}
	if err != nil {
		return contracts.Ending{}, err
	}
	id := workflowID(l.Run)
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go c.watchQueues(watching, l.Seats())
	var outbox []contracts.Event
	for cancelled, heard, pause := ctx.Done(), time.Now(), time.Duration(0); ; {
		select {
		case e := <-mail:
			outbox = append(outbox, e)
		case <-cancelled:
			outbox, cancelled = append(outbox, contracts.Event{Cancel: &struct{}{}}), nil
		case <-time.After(pause):
		}
		p, err := c.exchange(id, &outbox, l.Run.Events)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			return contracts.Ending{}, fmt.Errorf("the cluster no longer has the run: %w", err)
		}
		if err := mirror(l, remote, p.Events); err != nil {
			return contracts.Ending{}, err
		}
		if p.Ending != nil {
			return *p.Ending, nil
		}
		if len(p.Events) > 0 {
			heard = time.Now()
		}
		pause = min(max(time.Since(heard)/10, 100*time.Millisecond), time.Second) // a quiet run is asked less often
	}
}

// open is safe to repeat, so that a crash half way leaves nothing stuck.
func (c *Cluster) open(l *leader.Leader, remote *workspace.Remote, terms leader.Terms) error {
	ctx, charter := context.Background(), l.Run.Charter
	var journal []contracts.Event
	if err := logs.NewReader(l.Run.Dir).CatchUp(func(e contracts.Event) { journal = append(journal, e) }); err != nil {
		return err
	}
	if !l.Attached {
		// The run's refs go too, since clean may have taken them off the remote.
		site, err := remote.Send(workspace.RunRef(charter.Run, fmt.Sprint("site-", len(journal))), map[string]string{siteFile: string(contracts.JSON(l.Site()))}, charter.Base)
		if err = errors.Join(err, remote.PushRun(charter.Run)); err != nil {
			return err
		}
		terms.Charter = charter
		options := client.StartWorkflowOptions{ID: workflowID(l.Run), TaskQueue: choresQueue}
		if _, err := c.client.ExecuteWorkflow(ctx, options, workflowName, opening{terms, place{charter.Run, charter.Cluster.Remote, site}, len(journal)}); err != nil {
			return fmt.Errorf("start the workflow: %w", err)
		}
	}
	// A sitting's own first lines are the sitting and its answers. With any other, the workflow has begun.
	for last := journal[len(journal)-1]; len(journal) > 0 && (last.Sitting != nil || last.Answer != nil); {
		events := firstPage(journal)
		if err := c.client.SignalWorkflow(ctx, workflowID(l.Run), "", journalSignal, events); err != nil {
			return fmt.Errorf("send the journal: %w", err)
		}
		journal = journal[len(events):]
	}
	return nil
}

// exchange sends what is waiting, and asks for the events after seq.
func (c *Cluster) exchange(id string, outbox *[]contracts.Event, seq int) (p page, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	for ; len(*outbox) > 0; *outbox = (*outbox)[1:] {
		if err := c.client.SignalWorkflow(ctx, id, "", mailSignal, (*outbox)[0]); err != nil {
			return p, err
		}
	}
	response, err := c.client.QueryWorkflowWithOptions(ctx, &client.QueryWorkflowWithOptionsRequest{
		WorkflowID: id, QueryType: eventsQuery, Args: []any{seq}, QueryRejectCondition: enums.QUERY_REJECT_CONDITION_NOT_OPEN,
	})
	if err != nil {
		return p, err
	} else if response.QueryRejected != nil {
		return p, serviceerror.NewNotFound("its workflow is " + response.QueryRejected.GetStatus().String())
	}
	err = response.QueryResult.Get(&p)
	return p, err
}

// mirror brings events home, each after the commits and the transcript that it names.
func mirror(l *leader.Leader, remote *workspace.Remote, events []contracts.Event) error {
	var parcels []contracts.Commit
	for _, e := range events {
		if e.Parcel != nil {
			parcels = append(parcels, *e.Parcel)
		}
	}
	contents, err := unpack(l, remote, parcels)
	for _, e := range events {
		for _, name := range transcriptFiles {
			if e.Parcel != nil && err == nil && contents[*e.Parcel][name] != "" {
				err = l.AddToLog(e.Step, name, contents[*e.Parcel][name])
			}
		}
		if err == nil {
			err = l.Mirror(e)
		}
	}
	return err
}

// unpack fetches parcels and gives their files. Each attempt gets the ref here that it would have had on this machine.
func unpack(l *leader.Leader, remote *workspace.Remote, parcels []contracts.Commit) (map[contracts.Commit]map[string]string, error) {
	if parcels == nil {
		return nil, nil
	}
	if err := remote.Fetch(parcels...); err != nil {
		return nil, err
	}
	repo, run := l.Worker.Repo, l.Run.Charter.Run
	contents, err := repo.ReadAll(parcels, append([]string{savedFile}, transcriptFiles...))
	refs := map[workspace.Ref]contracts.Commit{}
	for _, parcel := range parcels {
		refs[workspace.RunRef(run, "parcel-"+parcel.Short())] = parcel
		if ref, saved, found := strings.Cut(contents[parcel][savedFile], " "); found {
			refs[workspace.RunRef(run, path.Base(ref))] = contracts.Commit(saved)
		}
	}
	return contents, errors.Join(err, repo.KeepAll(refs))
}

// Close lets a sitting that has been collected end.
func (c *Cluster) Close(run *logs.Run) {
	if run != nil && run.Ending != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = c.client.SignalWorkflow(ctx, workflowID(run), "", collectedSignal, nil) // if it is lost, an idle workflow stays open
	}
	c.client.Close()
}
