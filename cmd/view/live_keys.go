package view

import (
	"path"
	"slices"

	tea "charm.land/bubbletea/v2"

	"convene/contracts"
	"convene/logs"
)

func (l *Live) handleKey(key tea.KeyPressMsg) tea.Cmd {
	l.told = ""
	if l.draft != nil {
		return l.handleDraftKey(key)
	}
	switch name := key.String(); name {
	case "t":
		l.beginDraft()
	case "enter", "ctrl+j", "l":
		l.toggle(logPage)
	case "d":
		l.toggle(diffPage)
	case "esc", "alt+esc":
		l.goBack()
	case "q":
		if l.page.kind == treePage && l.options.CanQuit {
			l.hasQuit = true
			return tea.Quit
		}
		l.page = &page{}
	default:
		if l.page.kind == treePage {
			l.moveInTree(name)
		} else {
			l.moveInPage(name)
		}
	}
	return nil
}

// toggle opens a page, or goes back from it to the tree.
func (l *Live) toggle(kind pageKind) {
	if l.page.kind == kind {
		kind = treePage
	}
	l.open(kind)
}

func (l *Live) goBack() {
	switch {
	case l.failure != nil:
		l.dismissFailure()
	case l.page.kind != treePage:
		l.open(treePage)
	default:
		l.pinned = ""
	}
}

func (l *Live) moveInTree(key string) {
	chosen := l.chosenStep()
	if chosen == nil {
		return
	}
	listed, _ := l.listedSteps()
	switch key {
	case "up", "k":
		l.choose(listed, -1)
	case "down", "j":
		l.choose(listed, 1)
	case "pgup":
		l.choose(listed, -l.bodyHeight())
	case "pgdown", "space":
		l.choose(listed, l.bodyHeight())
	case "home", "g":
		l.choose(listed, -len(listed))
	case "end", "G":
		l.choose(listed, len(listed))
	case "right":
		if inside := l.steps.inside(slices.Index(l.steps, chosen)); len(inside) > 0 {
			l.pinned = inside[0].ID
		}
	case "left":
		parent := l.reader.Run.Step(contracts.StepID(path.Dir(string(chosen.ID))))
		if slices.Contains(l.steps, parent) {
			l.pinned = parent.ID
		}
	}
}

func (l *Live) moveInPage(key string) {
	screenful := max(l.bodyHeight()-1, 1) // one row stays, to read on from
	switch key {
	case "up", "k":
		l.page.scroll(-1)
	case "down", "j":
		l.page.scroll(1)
	case "pgup":
		l.page.scroll(-screenful)
	case "pgdown", "space":
		l.page.scroll(screenful)
	case "home", "g":
		l.page.scrollToStart()
	case "end", "G":
		l.page.scrollToEnd()
	case "left":
		l.choose(l.steps, -1)
		l.open(l.page.kind)
	case "right":
		l.choose(l.steps, 1)
		l.open(l.page.kind)
	}
}

// choose moves the choice by some places among steps.
func (l *Live) choose(steps []*logs.Step, by int) {
	if len(steps) > 0 {
		index := slices.Index(steps, l.chosenStep()) + by
		l.pinned = steps[min(max(index, 0), len(steps)-1)].ID
	}
}

// chosenStep returns the pinned step. If there is none, it returns the first running call, or else the latest step to
// have begun. It returns nil if there are no steps.
func (l *Live) chosenStep() *logs.Step {
	if pinned := l.reader.Run.Step(l.pinned); slices.Contains(l.steps, pinned) {
		return pinned
	}
	var latest *logs.Step
	for _, step := range l.steps {
		if step.Status == contracts.StepRunning && step.LastLaunch() != nil && !isQueued(step) {
			return step
		}
		if latest == nil || step.Began.After(latest.Began) {
			latest = step
		}
	}
	return latest
}

// help names the keys, the most useful first.
func (l *Live) help() string {
	leave := "ctrl-c stop"
	if l.options.CanQuit {
		leave = "q quit"
	}
	switch {
	case l.keyboard == nil && l.options.CanQuit:
		return "ctrl-c quit"
	case l.keyboard == nil:
		return leave
	case l.draft != nil:
		other := ""
		if l.draft.toWholeRun {
			other = "tab tell the step"
		} else if l.draft.step != "" {
			other = "tab tell the whole run"
		}
		return joinParts("enter send", "esc cancel", other)
	case l.page.kind == logPage:
		return joinParts(l.page.place(), "↑↓ scroll", "←→ step", "enter back", "d diff", "t tell")
	case l.page.kind == diffPage:
		return joinParts(l.page.place(), "↑↓ scroll", "←→ step", "esc back", "enter log", "t tell")
	}
	unfold := ""
	if _, folded := l.listedSteps(); len(folded) > 0 {
		unfold = "→ unfold"
	}
	return joinParts("↑↓ choose", unfold, "enter log", "d diff", "t tell", leave)
}
