package logs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"convene/contracts"
)

// UpdateFiles brings the files that follow from the journal up to date with e, which r has just taken in.
func (r *Run) UpdateFiles(e contracts.Event) error {
	switch e.Kind() {
	case contracts.ExecutionEvent, contracts.AnswerEvent:
		r.pruneInbox(e)
	case contracts.EndEvent:
		r.pruneInbox(e)
		return r.WriteResult()
	case contracts.DeliveryEvent:
		return r.WriteResult()
	case contracts.NoteEvent:
		if err := r.updateContractPage(e); err != nil {
			return err
		}
	}
	return r.updateAgentLog(e)
}

// Append adds text to one of a step's files.
func (d Dir) Append(step contracts.StepID, name, text string) error {
	return appendTo(d.File(string(step)+"/"+name), "", text)
}

// appendTo adds text to a file. A new file begins with the title.
func appendTo(path, title, text string) error {
	file, err := openToAppend(path)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		text = strings.TrimPrefix(title+text, "\n")
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (r *Run) updateContractPage(e contracts.Event) error {
	plan := e.Note.Plan
	if plan == nil || len(plan.Tasks) == 0 {
		return nil
	}
	return appendTo(r.Dir.File("contract.md"), "", contractPage(e.Step, *plan))
}

func contractPage(step contracts.StepID, plan contracts.Plan) string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n# Contract%s\n", inlineCode(string(step)))
	if plan.Contract.Text != "" {
		page.WriteString("\n" + CodeBlock(plan.Contract.Text))
	}
	if len(plan.Contract.Frozen) > 0 {
		page.WriteString("\n## Frozen files\n\n")
	}
	for _, glob := range plan.Contract.Frozen {
		fmt.Fprintf(&page, "-%s\n", inlineCode(string(glob)))
	}
	for _, card := range plan.Tasks {
		text := card.String()
		if len(card.After) > 0 {
			text += "\nAfter: " + strings.Join(card.After, ", ")
		}
		fmt.Fprintf(&page, "\n## Task%s\n\n%s", inlineCode(card.ID), CodeBlock(text))
	}
	return page.String()
}

// writeFile replaces a file in one step.
func writeFile(path, content string) error {
	return renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func openToAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}
