//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convene/contracts"
)

const queueJobs = 8

func TestQueue(t *testing.T) {
	const items, ideal = 60, 16 * time.Second // eight rounds of two seconds
	took := medians(3, queueTimer(t, items, "sleep 2\n"))
	recordAgainstBaseline(1.25, "queue: 60 items of 2 s", took[0], ideal, "ideal")
}

func TestItems(t *testing.T) {
	const many, few = 1000, 100
	took := medians(3, queueTimer(t, many, ""), queueTimer(t, few, ""))
	recordAgainstBaseline(1.3, "items: time per item, of 1,000", took[0]/many, took[1]/few, "of 100")
}

// queueTimer times a whole queue, each time in a new project. An item's agent runs work, and then edits its own file.
func queueTimer(t *testing.T, items int, work string) timer {
	return func() time.Duration {
		p := newQueueProject(t, items, work)
		took := p.timeConvene(0, "queue", "tasks.md", fmt.Sprint("--jobs=", queueJobs))
		if ticks := strings.Count(p.readResultFile("tasks.md"), "[x]"); ticks != items {
			t.Fatalf("%d items ticked %d boxes", items, ticks)
		}
		edited := p.Git("diff", "--name-only", "HEAD", p.lastResult().Commit, "--", "src")
		if files := len(strings.Fields(edited)); files != items {
			t.Fatalf("%d items edited %d files", items, files)
		}
		return took
	}
}

// newQueueProject has a file for each item of the longest list, so that only the list differs between projects.
func newQueueProject(t *testing.T, items int, work string) project {
	const folders = 32
	edit := fmt.Sprintf("n=${CONVENE_TASK#T}\necho x >>src/$((n %% %d))/$n.txt\n", folders)
	p := newProject(t, work+edit+shellAnswerDone, "")
	p.configure("checks: ['test -f tasks.md']\n")
	var list strings.Builder
	for n := 1; n <= contracts.MaxItems; n++ {
		file := fmt.Sprintf("src/%d/%d.txt", n%folders, n)
		p.Write(file, fmt.Sprintln(n))
		if n <= items {
			fmt.Fprintf(&list, "- [ ] T%d Add a line to %s\n", n, file)
		}
	}
	p.Write("tasks.md", list.String())
	p.commit()
	return p
}
