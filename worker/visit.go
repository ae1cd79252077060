package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/process"
	"convene/worker/workspace"
)

// Visit is one stay of the user's in the workspace of a step that they have opened. It holds the workspace's lock, and
// saves nothing: the files stay there, under the lease, until the run takes them back.
type Visit struct {
	attempt *attempt
	// CLI is the agent's CLI that the user gets, or "" for a shell.
	CLI contracts.CLI
	// Dir is where it starts, and BriefFile holds the step's brief.
	Dir, BriefFile string

	command    process.Command
	secretFile string
}

// ErrNoWorkspace means that the workspace of an opened step has been deleted.
var ErrNoWorkspace = errors.New("its workspace is gone")

// InteractiveCLI returns cli if a visit can start it, or "" if there is only a shell.
func InteractiveCLI(cli contracts.CLI) contracts.CLI {
	if driverOrPlain(contracts.Agent{CLI: cli}).Interactive != nil {
		return cli
	}
	return ""
}

// Visit prepares a visit to an opened step. The caller must close it.
func (w *Worker) Visit(step contracts.StepID, wantsShell bool) (*Visit, error) {
	var request LaunchRequest
	ws, err := w.agentPool.AcquireOpened(func(lease workspace.Lease) bool {
		request = LaunchRequest{}
		return lease.Run == w.Spec.Run && json.Unmarshal(lease.Opened, &request) == nil && request.Call.Step == step
	})
	if err != nil {
		return nil, err
	}
	if ws == nil {
		return nil, ErrNoWorkspace
	}
	a := w.newAttempt(request, silentSink{})
	a.ws = ws
	a.shell = a.shells.For(ws, a.sink)
	v := &Visit{attempt: a, Dir: a.startDir(), BriefFile: ws.LaunchPath(workspace.BriefFile)}
	if !wantsShell {
		v.CLI = InteractiveCLI(a.agent.CLI)
	}
	if err := v.prepare(); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (v *Visit) prepare() error {
	a := v.attempt
	if err := a.ws.Reenter(a.shell.Marker); err != nil {
		return err
	}
	if err := os.MkdirAll(v.Dir, 0o755); err != nil {
		return err
	}
	if err := a.supplyAttachments(); err != nil {
		return err
	}
	prepareCommand := v.prepareShell
	if v.CLI != "" {
		prepareCommand = v.prepareCLI
	}
	if err := prepareCommand(); err != nil {
		return err
	}
	v.command.Dir = v.Dir
	v.command.Marker = a.shell.Marker
	brief, err := a.renderBrief(contracts.Conversation{})
	if err != nil {
		return err
	}
	return a.ws.WriteLaunchFile(workspace.BriefFile, brief)
}

// prepareShell sets no fence: what runs there is what the user types, and their shell and editor write to their home.
func (v *Visit) prepareShell() error {
	shell, err := exec.LookPath(cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	if err != nil {
		return fmt.Errorf("find your shell, which SHELL names: %w", err)
	}
	v.command = process.Command{Argv: []string{shell}, Env: v.attempt.shell.UsersEnv().List()}
	return nil
}

// firstPrompt begins a conversation in which the user has the last word.
const firstPrompt = "Read %s, the brief of a job that I am doing with you. I need no JSON answer. " +
	"Say briefly where the job stands, and wait for me."

// prepareCLI gives the CLI all that a launch has, but for the team's tools, which the run's own process serves.
func (v *Visit) prepareCLI() error {
	a := v.attempt
	if err := a.supplyGuidance(); err != nil {
		return err
	}
	var err error
	a.servers, err = a.UserServers(a.agent)
	if err != nil {
		return err
	}
	profile := a.profile()
	request := a.driverRequest(profile, a.conversationHere())
	if _, err := request.Needs().Vet(); err != nil {
		return err
	}
	invocation, err := driverOrPlain(a.agent).Interactive(request, fmt.Sprintf(firstPrompt, v.BriefFile))
	if err != nil {
		return err
	}
	v.secretFile = invocation.SecretFile
	request.Env = a.shell.AtTerminal(request.Env)
	v.command = a.cliCommand(request, profile, invocation)
	return nil
}

// Call returns the call that the user has opened.
func (v *Visit) Call() contracts.Call { return v.attempt.call }

// HasConversation reports whether the CLI goes on in the agent's conversation.
func (v *Visit) HasConversation() bool { return v.attempt.conversationHere().ID != "" }

// Run runs the CLI or the shell on this process's streams.
func (v *Visit) Run(ctx context.Context) (process.Exit, error) {
	return process.RunAttached(ctx, v.command)
}

// Summary returns words for what the user has changed that can serve as a commit message, or "" if they have changed
// nothing.
func (v *Visit) Summary() (string, error) {
	a := v.attempt
	edited, err := a.ws.EditedSince(a.ws.Lease().From, a.filters())
	if err != nil || len(edited) == 0 {
		return "", err
	}
	const maxNamed = 3
	ofFiles := "Edit " + textutil.List(edited)
	if len(edited) > maxNamed {
		ofFiles = "Edit " + textutil.Count(len(edited), "file")
	}
	return a.Masker.Mask(cmp.Or(a.ws.OwnCommitMessage(), v.goal(), ofFiles)), nil
}

// goal returns the first line of the job that the user has finished, or "" if they have only revised some work.
func (v *Visit) goal() string {
	call := v.Call()
	parent := v.attempt.Spec.Parent
	if call.ByHand || !call.Brief.Fix.IsEmpty() || parent != nil && parent.Opened != nil {
		return ""
	}
	brief := call.Brief
	brief.Instructions = slices.Clone(brief.Instructions)
	slices.Reverse(brief.Instructions) // the step's own is the innermost
	return textutil.FirstLine(brief.Subject(contracts.HandOff{}))
}

// Discard gives up the workspace's files.
func (v *Visit) Discard() error { return v.attempt.ws.SetLease(workspace.Lease{}) }

// Close unlocks the workspace.
func (v *Visit) Close() {
	_ = os.Remove(v.secretFile) // there may be none
	v.attempt.agentPool.Release(v.attempt.ws)
}

// silentSink is for a visit, which no log follows.
type silentSink struct{}

func (silentSink) Activity(contracts.Activity) {}
func (silentSink) Stream(string)               {}
func (silentSink) StreamHasRoom() bool         { return false }
func (silentSink) Progress(contracts.Progress) {}
