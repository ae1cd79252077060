package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Survivor is a process that was started on a machine and is still alive.
type Survivor struct {
	PID     int
	Command string
}

// marker returns the environment entry that identifies the machine's processes. Children inherit it, so it finds even
// a process that has left its group, its session and its parent.
// The slash keeps it from matching a machine with a longer name.
func (m *Machine) marker() string { return "SANDBOX_MACHINE=" + m.Root + "/" }

// Survivors lists the processes that were started on the machine and are still alive.
func (m *Machine) Survivors() []Survivor {
	m.t.Helper()
	find := findMarkedWithPS
	if runtime.GOOS == "linux" {
		find = findMarkedInProc
	}
	survivors, err := find(m.marker())
	must(m.t, err)
	return survivors
}

// KillSurvivors kills them until none is left, because a process can fork between being listed and being killed.
func (m *Machine) KillSurvivors() {
	const maxRounds = 100
	for range maxRounds {
		survivors := m.Survivors()
		if len(survivors) == 0 {
			return
		}
		for _, survivor := range survivors {
			_ = syscall.Kill(survivor.PID, syscall.SIGKILL) // it may have just ended
		}
		time.Sleep(20 * time.Millisecond)
	}
	m.t.Errorf("processes outlive SIGKILL: %v", m.Survivors())
}

func findMarkedInProc(marker string) ([]Survivor, error) {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	if err != nil {
		return nil, err
	}
	var found []Survivor
	for _, dir := range dirs {
		// A process that cannot be read has ended, or is another user's.
		env, _ := os.ReadFile(filepath.Join(dir, "environ"))
		if !strings.Contains(string(env), marker) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(dir))
		args, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
		command := strings.TrimSpace(strings.ReplaceAll(string(args), "\x00", " "))
		found = append(found, Survivor{PID: pid, Command: command})
	}
	return found, nil
}

// findMarkedWithPS is for macOS, where ps prints the environment as part of the command.
func findMarkedWithPS(marker string) ([]Survivor, error) {
	out, err := exec.Command("ps", "-xEww", "-o", "pid=,command=").Output()
	if err != nil {
		return nil, err
	}
	var found []Survivor
	for line := range strings.Lines(string(out)) {
		field, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pid, err := strconv.Atoi(field); err == nil && strings.Contains(command, marker) {
			found = append(found, Survivor{PID: pid, Command: command})
		}
	}
	return found, nil
}
