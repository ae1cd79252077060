package view

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"convene/contracts"
	"convene/logs"
)

// pageKind is what the live view shows below its header.
type pageKind int

const (
	treePage pageKind = iota
	logPage
	diffPage
)

// page is a step's log or diff, or the tree, which has no text.
type page struct {
	kind pageKind
	step contracts.StepID
	pager
	// empty is shown while there is no text.
	empty string
	// log is set on a log page.
	log *logs.LogTail
	// diffAt is how far the step had got when its diff was read, or nil until a diff page has one.
	diffAt *stepStage
}

// stepStage is how far a step has got. Its diff is read again when that changes.
type stepStage struct {
	status   contracts.StepStatus
	launches int
}

func (l *Live) stageOf(id contracts.StepID) stepStage {
	step := l.reader.Run.Step(id)
	if step == nil {
		return stepStage{}
	}
	return stepStage{status: step.Status, launches: len(step.Launches)}
}

// loadedPatch is the outcome of loading the diff for a page.
type loadedPatch struct {
	page  *page
	stage stepStage
	patch string
	err   error
}

// open shows a page of the chosen step, which stays chosen.
func (l *Live) open(kind pageKind) {
	step := l.chosenStep()
	if step == nil {
		return
	}
	l.pinned = step.ID
	l.page = &page{kind: kind, step: step.ID}
	switch kind {
	case logPage:
		l.page.log = l.reader.Run.Dir.TailLog(step.ID)
		l.page.pager = pager{follows: true, atEnd: true}
		l.page.empty = "This step has no log."
	case diffPage:
		l.page.empty = "Reading the diff …"
	}
}

// loadPage brings the page's text up to date.
func (l *Live) loadPage() tea.Cmd {
	switch l.page.kind {
	case logPage:
		l.addLog(l.page.log.ReadNew())
	case diffPage:
		return l.loadDiff()
	}
	return nil
}

// addLog shows convene's own lines in bold, and what they head indented below them.
func (l *Live) addLog(added string) {
	for line := range strings.Lines(added) {
		code, isCode := strings.CutPrefix(line, logs.CodeIndent)
		switch {
		case isCode:
			l.page.add("  ", code, &l.plain)
		case strings.HasPrefix(line, "#"):
			l.page.add("", "", &l.plain)
			l.page.add("", logs.PlainLabel(strings.TrimLeft(line, "# ")), &l.warn)
		case strings.HasPrefix(line, "**"):
			l.page.add("", logs.PlainLabel(line), &l.strong)
		case line != "\n":
			l.page.add("", logs.PlainLabel(line), &l.faint)
		}
	}
}

// loadDiff reads one diff at a time, so that a key that is held down starts no crowd of git processes.
func (l *Live) loadDiff() tea.Cmd {
	current := l.page
	if l.diff != nil && !l.diff.isDone() {
		return nil
	}
	if l.diff != nil && l.diff.result.page == current {
		l.addDiff(l.diff.result)
		l.diff = nil
	}
	stage := l.stageOf(current.step)
	if current.diffAt != nil && *current.diffAt == stage {
		return nil
	}
	var wake tea.Cmd
	l.diff, wake = inBackground(func() loadedPatch {
		patch, err := l.options.Patch(current.step)
		return loadedPatch{page: current, stage: stage, patch: patch, err: err}
	})
	return wake
}

func (l *Live) addDiff(loaded loadedPatch) {
	l.page.diffAt = &loaded.stage
	l.page.paragraphs = nil
	l.page.empty = "This step has changed nothing."
	if loaded.err != nil {
		l.page.add("", loaded.err.Error(), &l.bad)
		return
	}
	for line := range strings.Lines(loaded.patch) {
		margin := ""
		if strings.ContainsAny(line[:1], "+- ") {
			margin = line[:1]
		}
		l.page.add(margin, line[len(margin):], l.patchStyle(line))
	}
}
