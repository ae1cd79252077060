// Package checklist finds and ticks the boxes of a Markdown checklist, and leaves every other byte as it is.
package checklist

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// Box is one box of a checklist.
type Box struct {
	Key contracts.BoxKey
	// Line counts from 1.
	Line int
	// Mark is what is in the box: a space if it is empty.
	Mark byte

	offset int
}

// Marks are what some boxes hold.
type Marks map[contracts.BoxKey]byte

// Ticked is the mark of a finished item.
const Ticked = 'x'

var boxLine = lazyregexp.New(`^\x{FEFF}?[\s>]*(?:[-*+]|\d+[.)])\s+\[([ xX~-])\](.*)`)

// Boxes returns the boxes of a text, in order.
func Boxes(text string) []Box {
	var boxes []Box
	seen := map[string]int{}
	offset, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if match := boxLine.FindStringSubmatchIndex(line); match != nil {
			words := strings.Join(strings.Fields(line[match[4]:match[5]]), " ")
			seen[words]++
			key := contracts.BoxKey(contracts.HashOf(fmt.Sprint(seen[words], " ", words)))
			boxes = append(boxes, Box{Key: key, Line: number, Mark: line[match[2]], offset: offset + match[2]})
		}
		offset += len(line)
	}
	return boxes
}

// Changes returns the boxes that both texts have with different marks: as they were, and as they are.
func Changes(before, after string) (old, current Marks) {
	marks := Marks{}
	for _, box := range Boxes(before) {
		marks[box.Key] = box.Mark
	}
	old, current = Marks{}, Marks{}
	for _, box := range Boxes(after) {
		if mark, existed := marks[box.Key]; existed && mark != box.Mark {
			old[box.Key] = mark
			current[box.Key] = box.Mark
		}
	}
	return old, current
}

// WithMarks returns text with these marks in those of the boxes that it has.
func WithMarks(text string, marks Marks) string {
	marked := []byte(text)
	for _, box := range Boxes(text) {
		if mark, isSet := marks[box.Key]; isSet {
			marked[box.offset] = mark
		}
	}
	return string(marked)
}
