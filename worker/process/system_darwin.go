package process

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// On macOS an orphan always goes to launchd, and only its marker can find it.
	hasSubreaper  = false
	descriptorDir = "/dev/fd"
)

func adoptOrphans() error { return nil }

func executable() (string, error) { return os.Executable() }

// eachProcess visits every process in order of pid.
func eachProcess(visit func(pid int)) error {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return fmt.Errorf("list processes: %w", err)
	}
	slices.SortFunc(all, func(a, b unix.KinfoProc) int { return int(a.Proc.P_pid - b.Proc.P_pid) })
	for _, p := range all {
		if p.Proc.P_pid > 0 {
			visit(int(p.Proc.P_pid))
		}
	}
	return nil
}

func inspect(pid int) state {
	const zombie = 5 // SZOMB in sys/proc.h
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return state{}
	}
	return state{parent: int(p.Eproc.Ppid), alive: p.Proc.P_stat != zombie}
}

// environment returns the variables that a process was started with. The kernel
// gives argc, the program's path, padding, the arguments and then the variables.
func environment(pid int) []string {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	argc := int(binary.NativeEndian.Uint32(raw))
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[min(argc, len(words)):]
}
