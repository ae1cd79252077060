package agents

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"convene/contracts"
)

// The bridge is convene started again, with this argument and then the agent's command. Its order is in the variable.
const (
	acpBridgeArg = "--acp-bridge"
	acpOrderName = "CONVENE_ACP_ORDER"
)

// acpOrder is what a bridge is to do with the brief on its stdin.
type acpOrder struct {
	Dir, Session, Model, Effort string
	Access                      contracts.Access
	Web                         bool
	Servers                     []Server
}

// Main runs the ACP bridge and exits, if this process was started as one.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != acpBridgeArg {
		return
	}
	order, _ := decode[acpOrder]([]byte(os.Getenv(acpOrderName)))
	b := &acpBridge{acpOrder: order, out: os.Stdout}
	if err := errors.Join(os.Unsetenv(acpOrderName), b.run(os.Args[2:])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// acpBridge holds one turn with an agent, and prints it as acpEvents.
type acpBridge struct {
	acpOrder
	agent *sdk.Connection

	mu  sync.Mutex
	out io.Writer
	// calls are the tool calls so far. It is nil until the prompt is sent, as what comes before is a replay.
	calls map[string]acpUpdate
}

func (b *acpBridge) run(argv []string) error {
	interrupted, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer release()
	brief, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	output, outputEnd := io.Pipe()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = outputEnd, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // an interrupt should reach it as a cancellation
	cmd.WaitDelay = time.Second                          // a child of its own may keep the output open
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		outputEnd.Close()
	}()
	b.converse(interrupted, input, output, string(brief))
	input.Close()
	if err := <-exited; err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}

// converse ends with an event that holds the result or the error.
func (b *acpBridge) converse(interrupted context.Context, input io.Writer, output io.Reader, brief string) {
	rest, restEnd := io.Pipe()
	b.agent = sdk.NewConnection(b.serve, input, rest)
	b.agent.SetLogger(slog.New(slog.DiscardHandler))
	go b.sift(output, restEnd)

	result, err := b.turn(interrupted, brief)
	switch failure, _ := errors.AsType[*sdk.RequestError](err); {
	case err == nil:
		b.print(acpEvent{Result: &result})
	case interrupted.Err() == nil:
		b.print(acpEvent{Error: cmp.Or(failure, &sdk.RequestError{Message: err.Error()})})
	}
}

// sift prints updates itself and leaves the rest to the SDK, which would hang up if a thousand of them had to wait.
func (b *acpBridge) sift(output io.Reader, rest io.WriteCloser) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		message, ok := decode[struct {
			Method string
			Params struct{ Update json.RawMessage }
		}](lines.Bytes())
		switch {
		case !ok: // a banner
		case message.Method == sdk.ClientMethodSessionUpdate:
			b.update(message.Params.Update)
		default:
			fmt.Fprintf(rest, "%s\n", lines.Bytes())
		}
	}
	rest.Close()
	_, _ = io.Copy(io.Discard, output) // after a line that was too long, so that the agent can still exit
}

func (b *acpBridge) update(raw json.RawMessage) {
	update, _ := decode[acpUpdate](raw)
	b.mu.Lock()
	live := b.calls != nil
	if live && update.ToolCallID != "" {
		b.calls[update.ToolCallID] = b.calls[update.ToolCallID].with(update)
	}
	b.mu.Unlock()
	if live {
		b.print(acpEvent{Update: raw})
	}
}

func (b *acpBridge) print(event acpEvent) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fmt.Fprintf(b.out, "%s\n", contracts.JSON(event))
}

func (b *acpBridge) turn(ctx context.Context, brief string) (result acpResult, err error) {
	session, err := b.open(ctx)
	if err != nil {
		return result, err
	}
	if session, err = b.choose(ctx, session, sdk.SessionConfigOptionCategoryModel, b.Model); err != nil {
		return result, err
	}
	if _, err = b.choose(ctx, session, sdk.SessionConfigOptionCategoryThoughtLevel, b.Effort); err != nil {
		return result, err
	}
	b.mu.Lock()
	b.calls = map[string]acpUpdate{}
	b.mu.Unlock()

	// A cancelled turn is still answered, and with its cost.
	id, patient := sdk.SessionId(b.Session), context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		_ = b.agent.SendNotification(patient, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: id}) // it is killed next
	})()
	return sdk.SendRequest[acpResult](b.agent, patient, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(brief)}})
}

// acpSession is the answer to any request that opens a session or changes its options.
type acpSession struct {
	SessionID     string
	ConfigOptions []acpOption
}

type acpOption struct{ ID, Category string }

func (b *acpBridge) open(ctx context.Context) (session acpSession, err error) {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](b.agent, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return session, err
	}
	b.print(acpEvent{Ready: true})
	var reopen string
	if can := hello.AgentCapabilities; can.SessionCapabilities.Resume != nil {
		reopen = sdk.AgentMethodSessionResume
	} else if can.LoadSession {
		reopen = sdk.AgentMethodSessionLoad
	}
	if b.Session == "" {
		session, err = sdk.SendRequest[acpSession](b.agent, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: b.Dir, McpServers: b.servers()})
		b.Session = session.SessionID
	} else {
		// Both methods take the same parameters.
		request := sdk.LoadSessionRequest{SessionId: sdk.SessionId(b.Session), Cwd: b.Dir, McpServers: b.servers()}
		session, err = sdk.SendRequest[acpSession](b.agent, ctx, cmp.Or(reopen, sdk.AgentMethodSessionLoad), request)
	}
	if err == nil && reopen != "" {
		b.print(acpEvent{Session: b.Session})
	}
	return session, err
}

func (b *acpBridge) servers() []sdk.McpServer {
	servers := []sdk.McpServer{}
	for _, server := range b.Servers {
		stdio := &sdk.McpServerStdio{Name: server.Name, Command: server.Command[0], Args: server.Command[1:], Env: []sdk.EnvVariable{}}
		for name, value := range server.Env {
			stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: value})
		}
		servers = append(servers, sdk.McpServer{Stdio: stdio})
	}
	return servers
}

// choose sets the session's option of a category, and gives the options that there are then.
func (b *acpBridge) choose(ctx context.Context, session acpSession, category sdk.SessionConfigOptionCategory, value string) (acpSession, error) {
	if value == "" {
		return session, nil
	}
	i := slices.IndexFunc(session.ConfigOptions, func(option acpOption) bool { return option.Category == string(category) })
	if i < 0 {
		return session, fmt.Errorf("the agent has no %s option to set to %q: leave that key out, and use `args` or the agent's own settings", category, value)
	}
	return sdk.SendRequest[acpSession](b.agent, ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
		SessionId: sdk.SessionId(b.Session), ConfigId: sdk.SessionConfigId(session.ConfigOptions[i].ID), Value: sdk.SessionConfigValueId(value),
	})
}
