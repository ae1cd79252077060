package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

// AppliedState says how much of a result the user has applied.
type AppliedState string

// The states of a result.
const (
	NotApplied    AppliedState = ""
	PartlyApplied AppliedState = "part"
	WhollyApplied AppliedState = "whole"
)

// AppliedState says how much of a result has been applied and not undone. It runs no git, so it
// does not see a change that the user has discarded since.
func (p Project) AppliedState(result contracts.Commit) AppliedState {
	state := NotApplied
	for _, entry := range p.readApplyRecord().entries() {
		switch {
		case entry.isOutdated:
		case entry.part == "" && entry.results.hasResult(result):
			return WhollyApplied
		case entry.results.last() == result:
			state = PartlyApplied
		}
	}
	return state
}

// HasApplied reports whether anything was ever applied to the project.
func (p Project) HasApplied() bool { return exists(p.applyRecordPath()) }

// lineage is the commit where some work began, and then its results, oldest first.
type lineage []contracts.Commit

func (l lineage) last() contracts.Commit { return l[len(l)-1] }

func (l lineage) hasResult(commit contracts.Commit) bool {
	return l.last() == commit || slices.Contains(l[1:], commit)
}

// applyEntry is one apply.
type applyEntry struct {
	// results is the lineage of what was applied, or that result alone.
	results lineage
	// part is set if only some of the result was applied. It holds all that the user then had of the work.
	part contracts.Commit
	// undo names the file by which it can be taken back, if there is one.
	undo string
	// isIdle says that it found nothing to change.
	isIdle bool
	// isOutdated says that the same result was applied again, and that was undone. So the files lack some of it.
	isOutdated bool
}

// The words of the record, apart from commits.
const (
	partPrefix = "part="
	undoPrefix = "undo="
	idleWord   = "idle"
	undoneLine = "undone\n"
)

func (e applyEntry) line() string {
	var words []string
	for _, commit := range e.results {
		words = append(words, string(commit))
	}
	if e.part != "" {
		words = append(words, partPrefix+string(e.part))
	}
	if e.undo != "" {
		words = append(words, undoPrefix+e.undo)
	}
	if e.isIdle {
		words = append(words, idleWord)
	}
	return strings.Join(words, " ") + "\n"
}

func parseApplyEntry(line string) applyEntry {
	var entry applyEntry
	for word := range strings.FieldsSeq(line) {
		if part, found := strings.CutPrefix(word, partPrefix); found {
			entry.part = contracts.Commit(part)
		} else if undo, found := strings.CutPrefix(word, undoPrefix); found {
			entry.undo = undo
		} else if word == idleWord {
			entry.isIdle = true
		} else {
			entry.results = append(entry.results, contracts.Commit(word))
		}
	}
	return entry
}

// applyRecord has a line for each apply and each undo. It only grows, and outlasts the runs, as a follow-up may too.
type applyRecord string

func (p Project) applyRecordPath() string { return filepath.Join(p.RecordsPath(), "applied") }

func (p Project) readApplyRecord() applyRecord {
	return applyRecord(readOptional(p.applyRecordPath())) // there is none before the first apply
}

// entries returns the applies that have not been undone, oldest first.
func (a applyRecord) entries() applyEntries {
	var entries applyEntries
	for line := range strings.Lines(string(a)) {
		if line == undoneLine {
			entries = entries.afterUndo()
		} else if entry := parseApplyEntry(line); len(entry.results) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

type applyEntries []applyEntry

// lastChange returns the index of the last apply that changed something, or -1.
func (es applyEntries) lastChange() int {
	for i, entry := range slices.Backward(es) {
		if !entry.isIdle {
			return i
		}
	}
	return -1
}

// afterUndo drops the last apply that changed something, and the idle ones that found its change there.
func (es applyEntries) afterUndo() applyEntries {
	last := es.lastChange()
	if last < 0 {
		return es
	}
	undone := es[last].results.last()
	for i, entry := range es[:last] {
		if entry.part == "" && entry.results.hasResult(undone) {
			es[i].isOutdated = true
		}
	}
	return es[:last]
}

// including returns the results that were applied whole, and are commit or follow it up. Commit itself comes first.
func (es applyEntries) including(commit contracts.Commit) []contracts.Commit {
	var results []contracts.Commit
	for _, entry := range es {
		if entry.part != "" || !slices.Contains(entry.results, commit) {
			continue
		}
		result := entry.results.last()
		switch {
		case slices.Contains(results, result):
		case result == commit:
			results = slices.Insert(results, 0, result)
		default:
			results = append(results, result)
		}
	}
	return results
}

// partsOf returns the parts of a result that were applied, oldest first.
func (es applyEntries) partsOf(result contracts.Commit) []contracts.Commit {
	var parts []contracts.Commit
	for _, entry := range es {
		if entry.part != "" && entry.results.last() == result {
			parts = append(parts, entry.part)
		}
	}
	return parts
}
