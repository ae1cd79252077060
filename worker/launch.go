package worker

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"convene/contracts"
	"convene/contracts/answers"
	"convene/worker/agents"
	"convene/worker/process"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// launch is one process of an attempt.
type launch struct {
	*attempt
	briefSize    int
	subscription bool
	notice       string // how the agent is confined, if that is unusual
	// turn is what the CLI's driver has read from its output so far.
	turn agents.Turn
	exit process.Exit

	// The rest is kept by output.go while the process runs.
	parsing      sync.Mutex // held while the driver reads stdout or polls
	lastOutput   lastLines  // of what the agent said and did
	lastStderr   lastLines
	acted        bool   // the agent has said or done something
	action       string // what it did last, in a few words
	lastProgress contracts.Progress
	deniedWrites *shell.DeniedWrites
}

// runAgent launches the agent's CLI. It continues the call's conversation if it can, and otherwise starts a new one.
func (a *attempt) runAgent(ctx context.Context) (LaunchResult, error) {
	if a.agent.CLI == "" { // a run needs no CLI for an agent that it calls only when something goes wrong
		return a.failed(contracts.Crashed, "it names no `cli`, and none is installed: see `convene doctor`"), nil
	}
	servers, err := a.UserServers(a.agent)
	if err != nil { // the user's settings have changed, or this is another machine
		return a.failed(contracts.Crashed, a.Masker.Mask(err.Error())), nil
	}
	a.servers = servers
	conversation := a.conversationHere()
	userGuidance := agents.UserGuidanceOf(a.agent)
	l, err := a.launchCLI(ctx, conversation)
	if err == nil && conversation.ID != "" && l.exitedBeforeModel() {
		l, err = a.launchCLI(ctx, contracts.Conversation{})
	}
	if startErr, ok := errors.AsType[*process.StartError](err); ok {
		return a.failed(contracts.Crashed, startErr.Error()), nil
	}
	if err != nil {
		return LaunchResult{}, err
	}
	result := l.result()
	result.Reply.Notices = append(result.Reply.Notices, a.maskAll(a.guidanceNotices(userGuidance))...)
	return result, nil
}

// conversationHere returns the call's conversation, or none if that cannot go on with this agent in this workspace.
func (a *attempt) conversationHere() contracts.Conversation {
	conversation := a.call.Conversation
	if conversation.Agent != a.call.Agent || conversation.Workspace != a.ws.Dir {
		return contracts.Conversation{}
	}
	return conversation
}

// exitedBeforeModel reports whether the CLI gave up before it reached the model,
// as it does when it is asked to continue a conversation that it has lost.
func (l *launch) exitedBeforeModel() bool {
	reachedModel := l.turn.Finished || l.acted || l.turn.Usage.Tokens() != 0
	hasOtherCause := l.turn.Error != nil && l.turn.Error.Class != agents.Crash
	return l.exit.Stop == process.Exited && !reachedModel && !hasOtherCause
}

// launchCLI runs one process of the agent's CLI to its end.
func (a *attempt) launchCLI(ctx context.Context, conversation contracts.Conversation) (*launch, error) {
	driver, _ := agents.Find(a.agent.CLI)
	profile := a.profile()
	request := a.driverRequest(profile, conversation)
	brief, err := a.renderBrief(conversation)
	if err != nil {
		return nil, err
	}
	if err := a.ws.WriteLaunchFile(workspace.SchemaFile, string(answers.FullSchema(a.call))); err != nil {
		return nil, err
	}
	revokeTools, err := a.attachTools(&request)
	if err != nil {
		return nil, err
	}
	defer revokeTools()

	// The run was vetted before it started, but not on each machine of a cluster, nor for every step's access.
	notice, err := request.Needs().Vet()
	if err := errors.Join(err, a.ValidateVersion(ctx, a.agent)); err != nil {
		return nil, err
	}

	l := &launch{attempt: a, briefSize: len(brief), subscription: profile.Subscription, notice: notice}
	l.turn.OnActivity = l.onActivity
	invocation, err := driver.Prepare(request, &l.turn)
	if err != nil {
		return nil, err
	}
	defer os.Remove(invocation.SecretFile)
	if err := a.ws.WriteLaunchFile(workspace.BriefFile, invocation.BriefPrefix+brief); err != nil {
		return nil, err
	}

	command := a.cliCommand(request, profile, invocation)
	command.Stdin = a.ws.LaunchPath(workspace.BriefFile)
	command.Timeout = a.timeout()
	command.MaxLine = invocation.MaxLine
	command.Stdout = l.stdoutReader(invocation.Parser)
	command.Stderr = l.stderrReader(invocation)
	if driver.Streams { // any other CLI is silent while it works
		command.Idle = a.Limits.Idle
	}
	l.deniedWrites = a.shell.WatchDeniedWrites(command.Dir, command.Fence)
	if a.call.Access != contracts.Read {
		a.Repo.PrepareToCommit()
	}
	stopPolling := l.startPolling(invocation.Poll)
	l.exit, err = process.Run(ctx, command)
	stopPolling()
	if err != nil {
		return nil, err
	}
	invocation.Parser.Close(l.exit, l.lastStderr.String())
	l.reportProgress() // other calls must not spend this money while the files are saved
	return l, nil
}

// profile returns the agent's profile, with what its servers need.
func (a *attempt) profile() agents.Profile {
	profile := agents.ProfileOf(a.agent)
	a.servers.AddNeedsTo(&profile, agents.Environ().With(a.agent.Env))
	return profile
}

// cliCommand returns the command for an invocation, without its streams and deadlines.
func (a *attempt) cliCommand(request agents.Request, profile agents.Profile, how agents.Invocation) process.Command {
	command := process.Command{
		Argv:   slices.Concat(how.Before, a.agentCommand(), how.Args, a.agent.Args, how.After),
		Dir:    a.startDir(),
		Env:    request.Env.With(how.Env).List(),
		Marker: a.shell.Marker,
	}
	if request.Fenced {
		command.Fence = a.shell.Fence(profile.StatePaths)
	}
	return command
}

// driverRequest returns what the CLI's driver makes its command line from.
func (a *attempt) driverRequest(profile agents.Profile, conversation contracts.Conversation) agents.Request {
	request := agents.Request{
		Agent:        a.agent,
		Access:       a.call.Access,
		Env:          a.agentEnv(profile),
		Root:         a.ws.Dir,
		Dir:          a.startDir(),
		Scratch:      a.ws.Scratch,
		Project:      a.guidance.project,
		Guide:        a.guidance.texts,
		GuideDir:     a.guideDir(),
		Schema:       answers.Schema(a.call),
		Conversation: conversation,
		UserServers:  a.servers,
		BudgetLeft:   a.request.BudgetLeft,
	}
	wantsFence := a.Settings.Fence && a.call.Access != contracts.Full
	mustSandbox := request.Needs().MustSandbox()
	if wantsFence && a.Fenced && !mustSandbox {
		request.Fenced = true
	} else if wantsFence || mustSandbox {
		request.OwnSandbox = true
		request.Writable = a.shell.Fence(nil).Writable
	}
	return request
}
