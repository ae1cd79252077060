//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// newLargeProject has files of 2 KB, 25 to a folder, packed as in a clone.
func newLargeProject(t *testing.T, files int, workerScript string) project {
	p := newProject(t, workerScript, "")
	for i := range files {
		path := fmt.Sprintf("src/%d/%d/%d.txt", i/1000, i/25, i)
		p.Write(path, strings.Repeat(fmt.Sprintf("a line of file %5d\n", i), 100))
	}
	p.commit()
	p.Git("gc", "--quiet")
	time.Sleep(time.Second)
	p.Git("status") // until the index is newer than the files, git reads them all each time
	return p
}

func TestStart(t *testing.T) {
	const noteStart = "date +%s%N >started.txt\n"
	p := newLargeProject(t, 15000, "")

	// Git rereads each file that was written in the same second as its index. So a start is quicker after an agent
	// that has taken a second, as any real one does.
	startTimer := func(work string) timer {
		return func() time.Duration {
			p.Write(p.agentPath, agentPrelude+noteStart+work+shellAnswerDone)
			began := time.Now()
			p.timeConvene(0, "run", "--flow=single", task)
			started, err := strconv.ParseInt(p.readResultFile("started.txt"), 10, 64)
			must(t, err)
			return time.Unix(0, started).Sub(began)
		}
	}
	worktreeTimer := func(workers string) timer {
		return func() time.Duration {
			// Cleaning makes the next start cold. Both it and the baseline then follow a removal, which slows some
			// file systems.
			p.timeConvene(0, "clean")
			took := p.timeCommand(0, "git", "-c", "checkout.workers="+workers,
				"worktree", "add", "--quiet", "--detach", "../worktree")
			p.Git("worktree", "remove", "../worktree")
			return took
		}
	}
	const oneWorker, oneForEachCore = "1", "0"
	slow, instant := startTimer("sleep 1\n"), startTimer("")
	took := medians(5, worktreeTimer(oneForEachCore), slow, slow, worktreeTimer(oneWorker), instant, instant)
	parallel, cold, warm, serial, warmAfterInstant := took[0], took[1], took[2], took[3], took[5]
	recordAgainstBaseline(1.0/3, "start: 15,000 files, warm pool", warm, serial, "git worktree add")
	recordAgainstBaseline(1.0/3, "start: the same after an instant agent", warmAfterInstant, serial, "git worktree add")
	recordAgainstBaseline(1.25, "start: 15,000 files, cold pool", cold, parallel, "the same, with our workers")
}

func TestFiles(t *testing.T) {
	took := medians(3, append(coldAndWarmTimers(t, 150_000), coldAndWarmTimers(t, 15_000)...)...)
	recordAgainstBaseline(10, "files: a cold run on 150,000", took[0], took[2], "on 15,000")
	recordAgainstBaseline(10, "files: a warm run on 150,000", took[1], took[3], "on 15,000")
}

// coldAndWarmTimers time whole runs of one instant call and a check. They must run in that order.
func coldAndWarmTimers(t *testing.T, files int) []timer {
	p := newLargeProject(t, files, shellEditFile+shellAnswerDone)
	warm := func() time.Duration {
		took := p.timeConvene(0, "run", "--flow=single", "--check=test -d src", task)
		wantEdits(t, p.readResultFile("work.txt"), 1)
		return took
	}
	cold := func() time.Duration {
		p.timeConvene(0, "clean")
		return warm()
	}
	return []timer{cold, warm}
}

func TestVersion(t *testing.T) {
	p := newProject(t, "", "")
	took := medians(21,
		func() time.Duration { return p.timeConvene(0, "--version") },
		func() time.Duration { return p.timeCommand(0, "git", "--version") })
	recordAgainstLimit(40*time.Millisecond, "version: convene --version", took[0], took[1], "git --version")
}
