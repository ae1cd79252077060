// Package backlog reads the task lists that people have, and gives their items in the order in which to do them.
//
// sources.go finds and decodes the files. markdown.go and json.go turn each into entries, which are items as they are
// written. ids.go names the entries, dependencies.go links them, and order.go sorts them.
package backlog

import (
	"io"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Request says what to read.
type Request struct {
	// Sources are files and folders. "-" is Stdin.
	Sources []string
	// Stdin is nil where there is none to read. Only regular files are read then.
	Stdin io.Reader
	// Dir is where relative sources start, and Root is the project's root.
	Dir, Root string
	// Mask hides the secrets in a text, so that no id is made of one.
	Mask func(string) string
}

// List is a backlog as it was read. An item's Ticks name its file from the root, whether or not git tracks that.
type List struct {
	contracts.Backlog
	// Name is what to call the sources, such as tasks.md.
	Name string
	// Skipped are the items that the backlog lacks, in list order.
	Skipped []Skipped

	// otherIDs are those that an item may have had in an earlier list, since an id depends on the other items.
	otherIDs map[contracts.ItemID][]contracts.ItemID
}

// Skipped is an item that is not to be done.
type Skipped struct {
	ID     contracts.ItemID `json:"id"`
	Title  string           `json:"title"`
	Reason string           `json:"reason"`
}

// Read returns the items of the sources. Its error lists every mistake, each with its file and line.
func Read(request Request) (List, error) {
	r := &reader{Request: request}
	r.readSources()
	r.checkSize()
	if r.isStopped {
		return List{}, r.err()
	}
	r.nameEntries()
	r.linkEntries()
	r.reportCycles()
	if err := r.err(); err != nil {
		return List{}, err
	}
	return r.list(), nil
}

// reader is one Read in progress.
type reader struct {
	Request
	mistakes

	entries []*entry
	context []string
	// folders are those of the files that are one item each.
	folders                    []string
	bytesRead, referencesFound int
}

// checkSize stops the reader if there is too much to do. Finished items do not count.
func (r *reader) checkSize() {
	context := len(r.joinContext())
	total := context
	for i, e := range open(r.entries) {
		size := len(e.text) + len(e.notes)
		total += size
		switch {
		case i == contracts.MaxItems:
			r.stop(e.place, "the list has %d items to do, and the limit is 1,000: split it", len(open(r.entries)))
			return
		case total > maxInput:
			r.stopAtTooMuchText(e)
			return
		case size+context > contracts.MaxTask:
			r.stop(e.place, "with what the list says for all, this item is larger than the limit of %d KiB: "+
				"put the material in a file of the project, and name that file", contracts.MaxTask>>10)
		}
	}
}

func (r *reader) stopAtTooMuchText(e *entry) {
	r.stop(e.place, "the items' texts pass the limit of %d MiB here: split the list", maxInput>>20)
}

func (r *reader) joinContext() string { return joinParagraphs(r.context...) }

func (r *reader) list() List {
	list := List{Name: r.name(), otherIDs: map[contracts.ItemID][]contracts.ItemID{}}
	list.Context = r.joinContext()
	for _, e := range r.entries {
		if !e.isOpen() {
			list.Skipped = append(list.Skipped, Skipped{ID: e.id, Title: r.shortTitle(e), Reason: e.skipReason})
		}
	}
	for _, e := range byUrgency(open(r.entries)) {
		item := contracts.Item{
			ID:    e.id,
			Title: r.shortTitle(e),
			Text:  joinParagraphs(e.text, e.notes),
			Hash:  e.hash,
			Ticks: e.ticks,
		}
		for _, needed := range e.after {
			item.After = append(item.After, needed.id)
		}
		list.Items = append(list.Items, item)
		list.otherIDs[e.id] = e.otherIDs
	}
	return list
}

// MarkAlready sets Already on the items whose trailers are among those of a history.
func (l *List) MarkAlready(commitsByTrailer map[string]contracts.Commit) {
	for i, item := range l.Items {
		for _, id := range append(slices.Clip(l.otherIDs[item.ID]), item.ID) {
			if commit, found := commitsByTrailer[contracts.Item{ID: id, Hash: item.Hash}.Trailer()]; found {
				l.Items[i].Already = commit
			}
		}
	}
}

// AddContext adds to what the list says for all.
func (l *List) AddContext(text string) { l.Context = joinParagraphs(l.Context, text) }

// Task returns one line that stands for the list.
func (l *List) Task() string { return "The " + textutil.Count(len(l.Items), "item") + " of " + l.Name }

// joinParagraphs leaves out the texts that are blank.
func joinParagraphs(texts ...string) string {
	var paragraphs []string
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			paragraphs = append(paragraphs, strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n"))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
