// Package briefs renders the brief of a call from the templates in this folder. There is one for each role, and
// parts.md holds what they share.
package briefs

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// Context is what only the machine that makes a call knows about it.
type Context struct {
	Parent      *contracts.ParentRun // shown to those who see the task
	Persona     string
	Folder      string
	Guides      []string // the project's instruction files, where the CLI does not load them itself
	Substitutes []Substitute
	Attachments []string // the paths of the user's
	Checks      []contracts.Command
	Protect     contracts.Globs
	BaseFailure *contracts.CheckRun
	Tools       []contracts.ToolName // for an agent that calls them by command
	SetsUp      bool                 // dependencies are installed from the manifests
	HasHooks    bool                 // the project's git hooks must pass
	Interrupted bool                 // the attempt goes on from files that it left
	FollowUp    bool                 // the conversation already holds the job

	// Subjects returns the subjects of the project's recent commits, newest first.
	Subjects func() []string
	ReadDiff func(contracts.Diff) (string, error)
	// ChangedSoFar lists the files that the brief's SoFar changes.
	ChangedSoFar func() ([]string, error)
	// ReadLog returns the whole output of a check run, or "".
	ReadLog func(contracts.CheckRun) string
	// Attach saves text in a file that the agent can read, and returns its path.
	Attach func(text string) (string, error)
}

//go:embed *.md
var briefFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote": Quote,
		"globs": textutil.List[contracts.Glob],
		"tools": textutil.List[contracts.ToolName],
		"list":  textutil.List[string],
		"lines": func(lines []string) string { return strings.Join(lines, "\n") },
		"json":  func(raw json.RawMessage) string { return string(raw) },
		"plan":  func(plan *contracts.Plan) string { return string(contracts.JSON(plan)) },
	}).ParseFS(briefFiles, "*.md"))
})

// templateData is what a template sees.
type templateData struct {
	contracts.Call
	contracts.Brief
	Context
}

// Render returns the text of a call's brief.
func Render(call contracts.Call, context Context) (string, error) {
	name := string(call.Role) + ".md"
	switch {
	case context.FollowUp:
		name = "follow-up.md"
	case call.Role.AnswersWithHandOff():
		name = "work.md"
	case len(call.Brief.Review.OldFailures) > 0:
		name = "old-failures.md"
	}
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, templateData{call, call.Brief, context}); err != nil {
		return "", err
	}
	return strings.TrimSpace(text.String()) + "\n", nil
}

// ReadOnly reports whether the agent may only read.
func (d templateData) ReadOnly() bool { return d.Access == contracts.Read }

// SharesTheProject reports whether other tasks own files in it.
func (d templateData) SharesTheProject() bool {
	return slices.ContainsFunc(d.Bounds.Claims, func(claim contracts.Claim) bool { return len(claim.Others) > 0 })
}

// Tasks returns the items of a backlog, which are the checklist of the review of old failures, a line for each.
func (d templateData) Tasks() string {
	var lines []string
	for _, item := range d.Review.Checklist {
		lines = append(lines, "- "+item.ID+": "+item.Text)
	}
	return strings.Join(lines, "\n")
}

// Lessons returns the lessons from the agent's memory as a list.
func (d templateData) Lessons() string {
	if d.Memory == nil || len(*d.Memory) == 0 {
		return ""
	}
	return "- " + strings.Join(*d.Memory, "\n- ")
}

// QuoteOrAttach quotes text, or points to a file that holds it if it is long.
func (d templateData) QuoteOrAttach(text string) (string, error) {
	if len(text) <= contracts.MaxInline {
		return Quote(text), nil
	}
	file, err := d.Attach(text)
	if err != nil {
		return "", err
	}
	const kib = 1024
	return fmt.Sprintf("It is %d KiB long. Read it in %s", len(text)/kib, file), nil
}

// QuoteGuide is QuoteOrAttach for one of the guides, whose first line says what it is.
func (d templateData) QuoteGuide(text string) (string, error) {
	shown, err := d.QuoteOrAttach(text)
	if len(text) > contracts.MaxInline {
		heading, _, _ := strings.Cut(text, "\n")
		shown = Quote(heading) + "\n" + shown
	}
	return shown, err
}

// QuoteDiff reads a diff, and quotes or attaches it.
func (d templateData) QuoteDiff(diff contracts.Diff) (string, error) {
	text, err := d.ReadDiff(diff)
	if err != nil {
		return "", err
	}
	if text == "" {
		return "No file changed.", nil
	}
	return d.QuoteOrAttach(text)
}

// maxFileListSize is the most bytes of file names that a brief holds. The agent's own git has the rest.
const maxFileListSize = 200

// FilesSoFar names the files that the work so far has changed, or returns "" if there are none.
func (d templateData) FilesSoFar() (string, error) {
	if d.SoFar.From == d.SoFar.To {
		return "", nil
	}
	files, err := d.ChangedSoFar()
	if err != nil {
		return "", err
	}
	return listFirstFiles(files), nil
}

func listFirstFiles(files []string) string {
	size := 0
	for i, file := range files {
		size += len(file) + 1
		if size > maxFileListSize {
			files = append(slices.Clone(files[:i]), fmt.Sprintf("… (%s in all)", textutil.Count(len(files), "file")))
			break
		}
	}
	return strings.Join(files, "\n")
}

// The limits on the recent subjects in a brief.
const (
	maxSubjects     = 6
	maxSubjectsSize = 400
)

// ListSubjects returns the newest subjects that fit, one to a line.
func (d templateData) ListSubjects() string {
	var lines []string
	room := maxSubjectsSize
	for _, subject := range d.Subjects() {
		if len(lines) < maxSubjects && len(subject) < room {
			lines = append(lines, subject)
			room -= len(subject) + 1
		}
	}
	return strings.Join(lines, "\n")
}

// ListSubstitutes says where the work's version of each substitute is. A long list is attached.
func (d templateData) ListSubstitutes() (string, error) {
	const maxListed = 2
	var paths, lines []string
	for _, substitute := range d.Substitutes {
		paths = append(paths, substitute.Path)
		where := substitute.Aside
		if substitute.Deleted {
			where = "deleted by the work; to restore it, create " + where
		}
		lines = append(lines, fmt.Sprintf("- %q: %s", substitute.Path, where))
	}
	list := strings.Join(lines, "\n")
	if len(lines) <= maxListed {
		return list, nil
	}
	file, err := d.Attach(list + "\n")
	return Quote(listFirstFiles(paths)) + "\nThe copies are listed in " + file, err
}

// AttachLog returns the path of a file with the whole output of a check run, or "" if that is not to be had.
func (d templateData) AttachLog(run contracts.CheckRun) (string, error) {
	if run.Log == "" {
		return "", nil
	}
	log := d.ReadLog(run)
	if log == "" {
		return "", nil
	}
	return d.Attach(log)
}

var backticks = lazyregexp.New("`{3,}")

// Quote puts text in a Markdown code block that nothing in the text can close.
func Quote(text string) string {
	delimiter := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(delimiter) {
			delimiter = run + "`"
		}
	}
	return delimiter + "\n" + strings.TrimSuffix(text, "\n") + "\n" + delimiter
}

// Substitute is a file of which the workspace has the user's version, since the agent's CLI loads it.
type Substitute struct {
	Path string
	// Aside is the file that stands for the work's version. It is missing if the work has deleted the file.
	Aside   string
	Deleted bool
}
