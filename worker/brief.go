package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/contracts/briefs"
	"convene/contracts/textutil"
)

// renderBrief returns the text of the brief, and logs it. In a conversation that goes on, it is a short follow-up.
func (a *attempt) renderBrief(conversation contracts.Conversation) (string, error) {
	// Other CLIs learn of their tools through MCP.
	var tools []contracts.ToolName
	if a.agent.CLI == contracts.Plain {
		tools = a.tools()
	}
	attachments := 0
	attach := func(text string) (string, error) {
		attachments++
		path := filepath.Join(a.ws.Scratch, fmt.Sprintf("material-%d.txt", attachments))
		return path, os.WriteFile(path, []byte(text), 0o600)
	}
	brief, err := briefs.Render(a.call, briefs.Context{
		Persona:      a.agent.Persona,
		Folder:       a.Spec.Folder,
		Guides:       a.guideForBrief(),
		Substitutes:  a.guidance.substitutes,
		Attachments:  a.attachmentPaths(),
		Checks:       a.Checks,
		HasHooks:     len(a.Hooks.Names) > 0,
		Protect:      a.Protect,
		Tools:        tools,
		Parent:       a.Spec.Parent,
		SetsUp:       a.ws.SetupKey() != "",
		BaseFailure:  a.baseFailure(),
		Interrupted:  a.request.Relaunch,
		FollowUp:     conversation.ID != "",
		Subjects:     a.subjects,
		ReadDiff:     a.readDiff,
		ChangedSoFar: a.changedSoFar,
		ReadLog:      a.checker.ReadLog,
		Attach:       attach,
	})
	if err != nil {
		return "", err
	}
	a.sink.Activity(contracts.Activity{Kind: contracts.Received, Text: a.Masker.Mask(brief)})
	return brief, nil
}

// readSubjects returns the subjects that show the project's style. With none, a brief says nothing of that.
func (c Config) readSubjects() []string {
	subjects := c.Repo.RecentSubjects(c.Spec.DiffBase())
	for i, subject := range subjects {
		subjects[i] = textutil.Sanitize(c.Masker.Mask(subject))
	}
	return subjects
}

// baseFailure also goes by earlier runs, since the first agent starts before this run has checked the base.
func (a *attempt) baseFailure() *contracts.CheckRun {
	if a.request.BaseFailure != nil {
		return a.request.BaseFailure
	}
	return a.checker.KnownBaseFailure()
}

func (a *attempt) readDiff(diff contracts.Diff) (string, error) {
	patch, err := a.Repo.Patch(diff.From, diff.To)
	return strings.ToValidUTF8(patch, "\uFFFD"), err
}

func (c Config) changedFiles(diff contracts.Diff) ([]string, error) {
	deltas, err := c.Repo.Compare(diff.From, diff.To)
	return deltas.Paths(), err
}
