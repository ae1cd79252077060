package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/worker/process"
	"convene/worker/workspace"
)

// Job is one launch of an attempt.
type Job struct {
	Call   contracts.Call
	Number int // of the attempt, in its step
	// Relaunch says that the attempt was suspended or interrupted, and goes on from the files it left.
	Relaunch bool
	// Allowance and Tokens, if set, are what is left of the limits.
	Allowance *float64
	Tokens    int64
	BaseFault *contracts.CheckRun
	// Cached asks for an earlier result, and no launch. The report is Suspended if there is none.
	Cached bool
	// Said is a person's answer, when the agent is the human.
	Said *string
}

// Spends reports whether a launch that has used so much is past what it was allowed.
func (j Job) Spends(usage contracts.Usage) bool {
	return j.Allowance != nil && usage.Dollars() >= *j.Allowance || j.Tokens > 0 && usage.Tokens() >= j.Tokens
}

// Ref is where an attempt's files are saved.
func (s Setup) Ref(job Job) workspace.Ref {
	return workspace.RunRef(s.Charter.Run, fmt.Sprintf("%s.%d", job.Call.Step, job.Number))
}

// Report is how a launch ended.
type Report struct {
	Reply contracts.Reply
	// Suspended says that the attempt is not over: it was stopped, or held by Hold.
	Suspended bool
	Hold      *contracts.Hold
	// Lent is where a person may do the work.
	Lent string
}

// attempt is a job in its workspace.
type attempt struct {
	*Worker
	Job
	agent     contracts.Agent
	ws        *workspace.Workspace
	sink      Sink
	ref       workspace.Ref
	marker    process.Marker
	briefSize int
	entered   bool // the files may hold work
}

// Attempt launches an agent, and saves the files that it leaves however it ends. An error is the machine's.
func (w *Worker) Attempt(ctx context.Context, job Job, sink Sink) (report Report, err error) {
	a := &attempt{
		Worker: w, Job: job, agent: w.Agents[job.Call.Agent], sink: sink, marker: process.NewMarker(),
		ref: w.Ref(job),
	}
	if errand := job.Call.Errand; errand != nil && errand.NoWeb {
		a.agent.Web = false
	}
	defer func() {
		var keptFor contracts.StepID
		if report.Reply.Conversation.ID != "" {
			keptFor = job.Call.Step
		}
		if a.ws != nil {
			w.work.Give(a.ws, keptFor)
		}
	}()
	if report, err = a.perform(ctx); err != nil || report.Lent != "" || !a.entered {
		return report, err // the lease stays, so that the files are saved later
	}
	if err := a.save(&report); err != nil {
		return Report{}, fmt.Errorf("save the files of %s: %w", job.Call.Step, err)
	}
	return report, a.ws.Sign(workspace.Lease{})
}

// perform gets the job done in a workspace, unless it was done before a crash and only its files are left to save.
func (a *attempt) perform(ctx context.Context) (report Report, err error) {
	files := a.Call.Files
	if a.Relaunch {
		finished, err := a.work.Abandoned(func(lease workspace.Lease) bool { return lease.Ref == a.ref && lease.Report() != nil })
		if len(finished) > 0 {
			a.ws, a.entered = finished[0], true
			err = json.Unmarshal(a.ws.Lease().Report(), &report)
			return report, err
		}
		if err = errors.Join(err, a.salvage(a.work, func(lease workspace.Lease) bool { return lease.Ref == a.ref })); err != nil {
			return report, err
		}
		left, _ := a.Repo.Resolve(string(a.ref))
		files = cmp.Or(left, files)
	}
	switch fault, err := a.enter(ctx, files); {
	case errors.Is(err, context.Canceled):
		return a.unstarted(nil), nil
	case err != nil:
		return Report{}, err
	case fault != nil:
		return a.unstarted(new(fault.Hold())), nil
	}
	if a.Call.Agent == contracts.Human && a.Said == nil {
		_, err := a.brief(false)
		return Report{Suspended: true, Lent: a.dir()}, err
	}
	if report, err = a.converse(ctx); err != nil {
		a.ws.Discard()
	} else if !report.Suspended {
		_ = a.ws.Sign(a.ws.Lease().Finished(a.ref, contracts.JSON(report))) // without it, a crash costs one more launch
	}
	return report, err
}

// enter takes a workspace and furnishes it. It gives the set-up command that keeps the agent out, if one does.
func (a *attempt) enter(ctx context.Context, files contracts.Commit) (fault *contracts.CheckRun, err error) {
	if a.ws, err = a.work.Take(a.Call.Conversation.Workspace, files); err != nil {
		return nil, err
	}
	edits := a.Call.Access != contracts.Read
	if fault, err = a.furnish(ctx, a.ws, a.marker, files, edits, a.sink); fault != nil {
		if mendable, err := a.brokeSetup(files); !mendable {
			return fault, err
		}
		err = a.point(a.ws, files) // without what it half made
	}
	if err != nil {
		return nil, err
	}
	a.entered = true
	lease := workspace.Lease{Run: a.Charter.Run, Marker: a.marker, From: files, Lent: a.Call.Agent == contracts.Human}
	if edits || lease.Lent {
		lease.Ref = a.ref
	}
	return nil, errors.Join(os.MkdirAll(a.dir(), 0o755), a.ws.Sign(lease))
}

func (a *attempt) unstarted(hold *contracts.Hold) Report {
	return Report{Reply: contracts.Reply{Agent: a.Call.Agent, Commit: a.Call.Files}, Suspended: true, Hold: hold}
}

// dir is where the agent starts.
func (a *attempt) dir() string { return filepath.Join(a.ws.Dir, a.Charter.Folder) }

// brief writes out the brief, and logs it.
func (a *attempt) brief(followUp bool) (string, error) {
	var tools []contracts.ToolName
	if a.agent.CLI == contracts.Plain {
		tools = a.tools()
	}
	attached := 0
	brief, err := a.Call.Render(contracts.Setting{
		Persona: a.agent.Role, Folder: a.Charter.Folder, Guides: a.guides(), Checks: a.Checks, Protect: a.Protect,
		Tools: tools, Prior: a.Charter.Prior, SetsUp: a.ws.Recipe() != "",
		BaseFault: a.BaseFault, Interrupted: a.Relaunch, FollowUp: followUp,
		ReadDiff: func(diff contracts.Diff) (string, error) {
			var patch strings.Builder
			err := a.Repo.Diff(&patch, diff.From, diff.To, false)
			return strings.ToValidUTF8(patch.String(), "\uFFFD"), err
		},
		Attach: func(text string) (string, error) {
			attached++
			path := filepath.Join(a.ws.Scratch, fmt.Sprintf("material-%d.txt", attached))
			return path, os.WriteFile(path, []byte(text), 0o600)
		},
	})
	a.briefSize = len(brief)
	a.sink.Activity(contracts.Activity{Kind: contracts.Received, Text: a.Masker.Mask(brief)})
	return brief, err
}
