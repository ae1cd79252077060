package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const hasSubreaper = true

// adoptOrphans makes this process, not init, the parent of its orphaned
// descendants, so that none can leave its tree.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// executable names this very binary, even if its file has been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// eachProcess visits every process in order of pid; not every kernel has
// /proc/PID/task/TID/children. It lists as it goes, and so catches up with a
// process that keeps forking and exiting, which a list made beforehand misses.
func eachProcess(visit func(pid int)) error {
	proc, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("list processes: %w", err)
	}
	defer closeAll(proc)
	for {
		names, err := proc.Readdirnames(1)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("list processes: %w", err)
		}
		if pid, err := strconv.Atoi(names[0]); err == nil {
			visit(pid)
		}
	}
}

func inspect(pid int) state {
	// "pid (name) state parent …", where the name may hold spaces and brackets.
	stat := readProc(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 {
		return state{}
	}
	parent, _ := strconv.Atoi(fields[1])
	return state{parent: parent, alive: fields[0] != "Z" && fields[0] != "X"}
}

// environment returns the variables that a process was started with.
func environment(pid int) []string {
	return strings.Split(string(readProc(pid, "environ")), "\x00")
}

// readProc returns nothing for a process that is gone or is not ours to see.
func readProc(pid int, name string) []byte {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	if err != nil {
		return nil
	}
	return data
}
