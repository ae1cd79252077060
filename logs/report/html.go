package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"convene/contracts"
	"convene/logs"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// The most that a page holds of the diff, and of the agent logs together.
const (
	maxDiff = 2 << 20
	maxLogs = 32 << 20
)

type page struct {
	Subject
	R       logs.Result
	Verdict string
	Style   template.CSS
	Lanes   []lane
	Agents  []spender
	Notes   []contracts.Event // plans, findings and decisions
	Patch   []patchLine
}

type spender struct {
	Name  contracts.AgentName
	Usage contracts.Usage
	Time  time.Duration
}

type patchLine struct{ Class, Text string }

// HTML writes one page that needs no script and no network.
func HTML(w io.Writer, s Subject) error {
	diff, err := s.Diff()
	if err != nil {
		return err
	}
	p := page{Subject: s, R: s.Result(), Style: template.CSS(pageStyle), Lanes: timeline(s.Run), Agents: spenders(s.Run), Patch: patchLines(diff)}
	p.Verdict = verdict(p.R, changed(s.Run))
	for _, e := range s.Notes {
		if note := e.Note; note.Plan != nil && len(note.Plan.Tasks) > 0 || note.Round > 0 || note.Decision != nil {
			p.Notes = append(p.Notes, e)
		}
	}
	t, err := template.New("").Funcs(template.FuncMap{"text": contracts.Defused, "clock": contracts.Clock, "line": contracts.FirstLine}).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func spenders(run *logs.Run) []spender {
	var all []spender
	for _, step := range run.Steps {
		for _, launch := range step.Launches {
			i := slices.IndexFunc(all, func(s spender) bool { return s.Name == launch.Agent })
			if i < 0 {
				i, all = len(all), append(all, spender{Name: launch.Agent})
			}
			all[i].Usage, all[i].Time = all[i].Usage.Plus(launch.Usage), all[i].Time+launch.Duration(run.Now())
		}
	}
	slices.SortStableFunc(all, func(a, b spender) int { return cmp.Compare(b.Usage.Dollars(), a.Usage.Dollars()) })
	return all
}

func patchLines(diff string) (lines []patchLine) {
	classes := map[byte]string{'+': "add", '-': "del", '@': "hunk", 'd': "file"}
	for line := range strings.Lines(contracts.Clip(diff, maxDiff)) {
		if n, class := len(lines), classes[line[0]]; n > 0 && lines[n-1].Class == class && len(lines[n-1].Text) < 4<<10 {
			lines[n-1].Text += line
		} else {
			lines = append(lines, patchLine{class, line})
		}
	}
	return lines
}

// passage is a heading or label of an agent log, and the text under it.
type passage struct {
	Heading, Label, Text string
}

var unmarked = strings.NewReplacer("*", "", "`", "")

// Log parts a step's agent-log.md into passages. Only convene's own lines start at the margin.
func (p page) Log(step contracts.StepID) []passage {
	content, _ := os.ReadFile(p.Dir.AgentLog(step)) // a step that has just begun has none
	log := string(content)
	if share := maxLogs / len(p.Lanes); len(log) > share {
		log = contracts.Clip(log, share/2) + "\n*The middle is left out: see agent-log.md.*\n    " + contracts.Tail(log, share/2)
	}
	var passages []passage
	var text strings.Builder
	flush := func() {
		if len(passages) > 0 {
			passages[len(passages)-1].Text = text.String()
		}
		text.Reset()
	}
	for line := range strings.Lines(log) {
		if rest, quoted := strings.CutPrefix(line, "    "); quoted {
			text.WriteString(rest)
		} else if heading, is := strings.CutPrefix(line, "## "); is {
			flush()
			passages = append(passages, passage{Heading: unmarked.Replace(heading)})
		} else if line != "\n" && len(passages) > 0 {
			flush()
			passages = append(passages, passage{Label: strings.TrimSpace(unmarked.Replace(line))})
		}
	}
	flush()
	return passages
}
