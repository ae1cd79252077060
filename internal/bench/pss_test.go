//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"convene/internal/sandbox"
)

// peakMemory runs convene, and gives the most that it and its shims held together. It calls sampled after each sample.
func (p project) peakMemory(sampled func(), args ...string) (peak size) {
	p.t.Helper()
	binary := sandbox.Binary(p.t)
	ended := make(chan struct{})
	var result sandbox.Result
	go func() {
		defer close(ended)
		result = p.Run(args...)
	}()
	for {
		select {
		case <-time.After(50 * time.Millisecond):
			peak = max(peak, memoryOf(binary))
			sampled()
		case <-ended:
			if result.Code != 0 || peak == 0 {
				p.t.Fatalf("a peak of %s, and %v", show(peak), result)
			}
			return peak
		}
	}
}

// memoryOf sums the processes that run the binary, which no other test shares. Agents and git are left out.
func memoryOf(binary string) size {
	var convene, shims size
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if exe, _ := os.Readlink(dir + "/exe"); exe != binary {
			continue
		}
		held := pss(dir)
		if args, _ := os.ReadFile(dir + "/cmdline"); strings.HasPrefix(string(args), "convene-shim") {
			shims += held
		} else {
			convene = max(convene, held) // until its exec, a child shows its parent's memory as its own
		}
	}
	return convene + shims
}

// pss is a process's proportional set size, or nothing if it has just ended.
func pss(dir string) (held size) {
	rollup, _ := os.ReadFile(dir + "/smaps_rollup")
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	_, _ = fmt.Sscan(rest, &held)
	return held * 1024
}
