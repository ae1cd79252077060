package shell

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// The limits of an excerpt.
const (
	maxWholeSize      = 8 << 10
	maxLineSize       = 400
	maxFailuresSize   = 3 << 10
	linesAfterFailure = 5
	maxLastLines      = 40
)

var failureWords = lazyregexp.New(`(?i)fail|error|panic|assert|expected|traceback|not ok|✗|✕`)

// excerpt keeps the useful part of a command's output, in bounded memory: all of it if it is short, and
// otherwise the first lines that mention a failure, a few lines after each, and the end.
type excerpt struct {
	whole        strings.Builder // until it is past maxWholeSize
	lineCount    int
	failures     []numberedLine
	failuresSize int
	linesToKeep  int // how many of the next lines belong to the latest failure
	last         []numberedLine
}

type numberedLine struct {
	number int
	text   string
}

func (e *excerpt) add(text string) {
	if e.whole.Len() <= maxWholeSize {
		e.whole.WriteString(text + "\n")
	}
	e.lineCount++
	line := numberedLine{number: e.lineCount, text: textutil.Truncate(text, maxLineSize)}
	if e.failuresSize < maxFailuresSize {
		e.keepIfFailure(line)
	}
	e.last = append(e.last, line)
	if len(e.last) > maxLastLines {
		e.last = e.last[1:]
	}
}

func (e *excerpt) keepIfFailure(line numberedLine) {
	if failureWords.MatchString(line.text) {
		e.linesToKeep = 1 + linesAfterFailure
	}
	if e.linesToKeep > 0 {
		e.linesToKeep--
		e.failures = append(e.failures, line)
		e.failuresSize += len(line.text) + len("\n")
	}
}

// String returns each kept line once, and says where lines are left out.
func (e *excerpt) String() string {
	if e.whole.Len() <= maxWholeSize {
		return strings.TrimSpace(e.whole.String())
	}
	var text strings.Builder
	lastShown := 0
	for _, line := range slices.Concat(e.failures, e.last) {
		if line.number <= lastShown {
			continue
		}
		if skipped := line.number - lastShown - 1; skipped > 0 {
			fmt.Fprintf(&text, "[%s left out]\n", textutil.Count(skipped, "line"))
		}
		text.WriteString(line.text + "\n")
		lastShown = line.number
	}
	return strings.TrimSpace(text.String())
}
