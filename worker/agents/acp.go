package agents

import (
	"bytes"
	"os"
	"path/filepath"

	"convene/contracts"
)

// acp is any agent that speaks the Agent Client Protocol. That needs both its stdin and its stdout, so a bridge runs it.
var acp = Driver{
	CLI:     "acp",
	Streams: true,
	Unread:  acpUnread,
	Profile: acpProfile,
	Start:   startACP,
}

// acpUnread takes an agent to read AGENTS.md, as is the custom, and not CLAUDE.md.
func acpUnread(dir string) []string {
	shared, _ := os.ReadFile(filepath.Join(dir, "AGENTS.md"))
	other, _ := os.ReadFile(filepath.Join(dir, "CLAUDE.md"))
	if bytes.Equal(shared, other) {
		return nil
	}
	return []string{"CLAUDE.md"}
}

func startACP(r Request, turn *Turn) (Invocation, error) {
	self, err := os.Executable()
	order := acpOrder{Dir: r.Dir, Session: r.Conversation.ID, Model: r.Agent.Model, Effort: r.Agent.Effort, Access: r.Access, Web: r.Agent.Web, Servers: r.Servers}
	return Invocation{
		Before: []string{self, acpBridgeArg}, Env: Env{acpOrderName: string(contracts.JSON(order))},
		MaxLine: maxEvent, Listener: newACPListener(turn, r.Conversation.Usage),
	}, err
}
