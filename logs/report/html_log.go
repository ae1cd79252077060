package report

import (
	"html/template"
	"os"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// maxLogBytes is the most that the page shows of all the agent logs together.
const maxLogBytes = 32 << 20

// The last two entities keep a CI runner from seeing a command, and cost far less than SanitizeForCI.
var logEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "::", ":&#58;", "##", "#&#35;")

// AgentLog renders a step's agent-log.md. It uses no template, since logs are nearly all of a large page,
// and a template is slow over them.
func (p page) AgentLog(step contracts.StepID) template.HTML {
	content, _ := os.ReadFile(p.Dir.AgentLog(step)) // a step that has just begun has no log
	log := cutMiddle(string(content), maxLogBytes/len(p.Lanes))

	var r logRenderer
	for line := range strings.Lines(withoutTitle(textutil.Sanitize(log))) {
		r.addLine(line)
	}
	r.flushCode()
	return template.HTML(r.html.String())
}

func cutMiddle(log string, limit int) string {
	if len(log) <= limit {
		return log
	}
	const notice = "\n*The middle is left out: see agent-log.md.*\n"
	return textutil.Truncate(log, limit/2) + notice + logs.CodeIndent + textutil.Tail(log, limit/2)
}

// withoutTitle drops a log's top heading and the line below it, which name the step and the run as the page does.
func withoutTitle(log string) string {
	if !strings.HasPrefix(log, "# ") {
		return log
	}
	_, log, _ = strings.Cut(log, "\n\n")
	_, log, _ = strings.Cut(log, "\n")
	return log
}

// logRenderer turns the Markdown of an agent log into HTML. That has only headings, labels and code blocks.
type logRenderer struct {
	html strings.Builder
	// code is the code block that is being read.
	code strings.Builder
	// inBrief is true if that block is the agent's brief, which is long, and so is shown collapsed.
	inBrief bool
}

func (r *logRenderer) addLine(line string) {
	if code, ok := strings.CutPrefix(line, logs.CodeIndent); ok {
		r.code.WriteString(code)
		return
	}
	if line == "\n" {
		return
	}
	r.flushCode()
	label := logs.PlainLabel(line)
	r.inBrief = contracts.ActivityKind(label) == contracts.Received
	if heading, ok := strings.CutPrefix(label, "## "); ok {
		r.writeElement("<h3>", heading, "</h3>\n")
	} else if !r.inBrief {
		r.writeElement(`<p class="faint">`, label, "</p>\n")
	}
}

func (r *logRenderer) flushCode() {
	switch code := r.code.String(); {
	case r.inBrief:
		r.writeElement(`<details><summary class="faint">Received</summary><pre>`, code, "</pre></details>\n")
	case code != "":
		r.writeElement("<pre>", code, "</pre>\n")
	}
	r.code.Reset()
}

func (r *logRenderer) writeElement(opening, text, closing string) {
	r.html.WriteString(opening + logEscaper.Replace(text) + closing)
}
