//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestStart(t *testing.T) {
	// The agent takes a second, as any real one does. Git reads again each file that is from the same second as its index.
	p := newProject(t, "date +%s%N >started.txt\nsleep 1\n"+answer, "")
	for i := range 15000 {
		p.Write(fmt.Sprintf("src/%d/%d/%d.txt", i/1000, i/25, i), strings.Repeat(fmt.Sprintf("a line of file %5d\n", i), 100))
	}
	p.commit()
	p.Git("gc", "--quiet") // packed, as a clone is
	p.Git("status")        // until the index is newer than the files, git reads them all each time

	start := func() time.Duration {
		began := time.Now()
		p.convene(0, "run", "--flow=single", task)
		started, err := strconv.ParseInt(p.delivered("started.txt"), 10, 64)
		check(t, err)
		return time.Unix(0, started).Sub(began)
	}
	worktree := func() time.Duration {
		p.convene(0, "clean") // so the next start is cold, and both follow a removal, which slows some file systems
		defer p.Git("worktree", "remove", "../worktree")
		return p.timed(0, "git", "worktree", "add", "--quiet", "--detach", "../worktree")
	}
	took := medians(5, worktree, start, start)
	atMost(1.0/3, "start: 15,000 files, warm pool", took[2], took[0], "git worktree add")
	atMost(1.25, "start: 15,000 files, cold pool", took[1], took[0], "git worktree add")
}

func TestVersion(t *testing.T) {
	p := newProject(t, "", "")
	took := medians(21,
		func() time.Duration { return p.convene(0, "--version") },
		func() time.Duration { return p.timed(0, "git", "--version") })
	under(40*time.Millisecond, "version: convene --version", took[0], took[1], "git --version")
}
