package cmd

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Be an MCP server, so that another agent or an editor can start runs",
		Long: `Serve MCP on stdio, with the tools run, queue, status, wait, result, diff, tell, redo, answer,
cancel, apply, rebase, land and pr.
Runs go on in the background, and outlive the server.`,
		Example: "  claude mcp add convene -- convene mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.newMCPServer().Run(cmd.Context(), &mcp.StdioTransport{})
		},
	}
}

// newMCPServer returns a server that keeps nothing between calls: it detaches every execution that it begins.
func (a *app) newMCPServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "convene", Version: buildVersion()}, nil)
	addCommandTool(server, "run", a.mcpRun,
		"Start a team of coding agents on a task, in the background. It costs money and takes minutes. "+
			"The user's files are not touched: the result is a checked git branch.")
	addCommandTool(server, "queue", a.mcpQueue,
		"Start a team on every item of a task list, in the background. It costs money and may take hours. "+
			"The result is one checked git branch, with a commit for each item.")
	addTool(server, "status", a.mcpStatus, "Tell how a run stands: running, done, failed, or paused with a question.")
	addTool(server, "wait", a.mcpWait, "Wait until a run stops, and give its result. Giving up does not stop the run.")
	addTool(server, "result", a.mcpResult, "Give a finished run's outcome, branch, checks and findings, and its diff.")
	addTool(server, "diff", a.mcpDiff,
		"Give the change of a run or of one step at any time, with the files of agents at work.")
	addCommandTool(server, "answer", a.mcpAnswer,
		"Answer a run that is waiting, which then goes on in the background.")
	addCommandTool(server, "tell", a.mcpTell,
		"Amend the task of a run that is not over. Agents that are at work go on at once with the text.")
	addCommandTool(server, "redo", a.mcpRedo,
		"Start a new run, in the background, that does one step of a run again, and whatever depended on it. "+
			"Those calls cost money, and the others are reused.")
	addCommandTool(server, "cancel", a.mcpCancel, "Stop a run, with its work saved.")
	addCommandTool(server, "apply", a.mcpApply,
		"Put a run's change into the user's files, checked and uncommitted. Use it only if the user wants that.")
	addCommandTool(server, "rebase", a.mcpRebase,
		"Move a finished run's commits onto a branch as it is now, and check them there. It may take minutes.")
	addCommandTool(server, "land", a.mcpLand,
		"Put a finished run's commits on the user's branch, rebased and checked. Use it only if the user wants that.")
	addCommandTool(server, "pr", a.mcpPR,
		"Push a finished run's commits, and open or update its pull request. Use it only if the user wants that.")
	return server
}

// toolFunc returns a tool's result as blocks of text. The tags of Input give the tool's schema.
type toolFunc[Input any] func(context.Context, Input) ([]string, error)

func addTool[Input any](server *mcp.Server, name string, use toolFunc[Input], description string) {
	handler := func(ctx context.Context, _ *mcp.CallToolRequest, input Input) (*mcp.CallToolResult, any, error) {
		texts, err := use(ctx, input)
		if err != nil {
			return nil, nil, err
		}
		result := &mcp.CallToolResult{}
		for _, text := range texts {
			result.Content = append(result.Content, &mcp.TextContent{Text: text})
		}
		return result, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description}, handler)
}

// addCommandTool adds a tool that changes a run. It is refused, and words its errors, like the command of its name.
func addCommandTool[Input any](server *mcp.Server, name string, use toolFunc[Input], description string) {
	asPrinted := func(err error) error { return errors.New("convene: " + textutil.SanitizeForCI(err.Error())) }
	addTool(server, name, func(ctx context.Context, input Input) ([]string, error) {
		if err := refuseInsideRun(name); err != nil {
			return nil, asPrinted(err)
		}
		texts, err := use(ctx, input)
		if err != nil {
			return nil, asPrinted(err)
		}
		return texts, nil
	}, description)
}

func detachForTool(execution *leader.Execution) ([]string, error) {
	run, err := execution.Detach()
	if err != nil {
		return nil, err
	}
	return resultTexts(run), nil
}

// resultTexts returns the block with which most tools' results begin: the run's result.json.
func resultTexts(run *logs.Run) []string { return []string{formatJSON(run.Result())} }

type runRef struct {
	Run string `json:"run,omitempty" jsonschema:"the run's id; the latest if left out"`
}
