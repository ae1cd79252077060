package agents

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"convene/contracts"
)

// serve answers requests for permission. The agent was told that it has to see to files and terminals itself.
func (b *acpBridge) serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	request, _ := decode[struct {
		ToolCall acpUpdate
		Options  []sdk.PermissionOption
	}](params)
	b.mu.Lock()
	call := b.calls[request.ToolCall.ToolCallID].with(request.ToolCall)
	b.mu.Unlock()

	// Once is preferred, since an agent may write always into the user's settings.
	wanted := []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	if !b.allows(call) {
		wanted = []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
		b.print(acpEvent{Denied: &call})
	}
	for _, kind := range wanted {
		for _, option := range request.Options {
			if option.Kind == kind {
				return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
			}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

func (o acpOrder) allows(call acpUpdate) bool {
	switch call.Kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		return true
	case sdk.ToolKindFetch:
		return o.Web
	case "", sdk.ToolKindOther:
		if slices.ContainsFunc(o.Servers, call.belongsTo) {
			return true
		}
	}
	return o.Access != contracts.Read
}

// belongsTo goes by the title, such as hub_ping or "ping (hub MCP Server)", since the protocol does not say whose a tool is.
func (call acpUpdate) belongsTo(server Server) bool {
	return regexp.MustCompile(`^(mcp[_:.]+)?` + regexp.QuoteMeta(server.Name) + `[_:./-]|\(` + regexp.QuoteMeta(server.Name) + ` MCP`).MatchString(call.Title)
}
