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

// Survivor is a living process of a machine.
type Survivor struct {
	PID     int
	Command string
}

// marker is inherited, so it finds a process that has left its group, its session and its parent.
// The slash keeps it from matching a machine with a longer name.
func (m *Machine) marker() string { return "SANDBOX_MACHINE=" + m.Root + "/" }

// Survivors lists the processes that were started on the machine and are still alive.
func (m *Machine) Survivors() []Survivor {
	m.t.Helper()
	find := markedInPS
	if runtime.GOOS == "linux" {
		find = markedInProc
	}
	survivors, err := find(m.marker())
	check(m.t, err)
	return survivors
}

// killSurvivors goes round again because a process can fork between being listed and being killed.
func (m *Machine) killSurvivors() {
	for range 100 {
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

func markedInProc(marker string) ([]Survivor, error) {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	var found []Survivor
	for _, dir := range dirs {
		// A process that cannot be read has ended, or is another user's.
		if env, _ := os.ReadFile(filepath.Join(dir, "environ")); strings.Contains(string(env), marker) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			args, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
			found = append(found, Survivor{pid, strings.TrimSpace(strings.ReplaceAll(string(args), "\x00", " "))})
		}
	}
	return found, err
}

// markedInPS is for macOS, where ps prints the environment as part of the command.
func markedInPS(marker string) ([]Survivor, error) {
	out, err := exec.Command("ps", "-xEww", "-o", "pid=,command=").Output()
	var found []Survivor
	for line := range strings.Lines(string(out)) {
		field, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pid, err := strconv.Atoi(field); err == nil && strings.Contains(command, marker) {
			found = append(found, Survivor{pid, command})
		}
	}
	return found, err
}
