package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	hasSubreaper  = true
	descriptorDir = "/proc/self/fd"
)

// adoptOrphans makes this process, not init, the parent of its orphaned
// descendants, so that none can leave its tree.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// executable returns a path to the running binary, even if its file has been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// waitWithoutReaping blocks until a child has exited, and leaves it a zombie.
func waitWithoutReaping(pid int) {
	pollForExit(pid)
	for {
		err := unix.Waitid(unix.P_PID, pid, &unix.Siginfo{}, unix.WEXITED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// pollForExit waits in Go's poller, if the kernel allows that. While a thread is blocked in waitid instead, the runtime
// wakes every 20 µs to look at it.
func pollForExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer closeAll(file)
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(fd uintptr) (isDone bool) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready != 0 // after an error too, since waitid follows
	})
}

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

// Fields of /proc/PID/stat, counted from the one after the name.
const (
	statState     = 0
	statParent    = 1
	statSession   = 3
	statStarted   = 19
	statMemory    = 20
	statCodeStart = 23
)

// readStat returns nil for a process that is gone.
func readStat(pid int) []string {
	// "pid (name) state …", where the name may hold spaces and brackets.
	stat := readProc(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statCodeStart {
		return nil
	}
	return fields
}

func statusOf(pid int) processStatus {
	stat := readStat(pid)
	if stat == nil {
		return processStatus{}
	}
	parent, _ := strconv.Atoi(stat[statParent])
	session, _ := strconv.Atoi(stat[statSession])
	started, _ := strconv.ParseInt(stat[statStarted], 10, 64)
	const zombie, dead = "Z", "X"
	alive := stat[statState] != zombie && stat[statState] != dead
	return processStatus{parent: parent, session: session, started: startTime(started), alive: alive}
}

// environment returns the variables that a process was started with. It shows
// none in the middle of an exec, which on a busy machine can take a while.
func environment(pid int) []string {
	const maxTries = 200
	for range maxTries {
		data := readProc(pid, "environ")
		if len(data) > 0 || !midExec(pid) {
			return strings.Split(string(data), "\x00")
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// midExec reports whether a process has memory but no program in it yet.
func midExec(pid int) bool {
	stat := readStat(pid)
	return stat != nil && stat[statMemory] != "0" && stat[statCodeStart] == "0"
}

// readProc returns nothing for a process that is gone or that this user may not inspect.
func readProc(pid int, name string) []byte {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	if err != nil {
		return nil
	}
	return data
}
