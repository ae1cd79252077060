//go:build linux

package process

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
)

func needFence(t *testing.T) {
	t.Helper()
	if err := ProbeFence(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
}

// fencedShell may write to the folder in and the file granted, but not to out.
func fencedShell(t *testing.T, script string) Command {
	t.Helper()
	c := shell(t, script)
	for _, dir := range []string{"in/sub", "out/sub"} {
		must(t, os.MkdirAll(filepath.Join(c.Dir, dir), 0o700))
	}
	write(t, c.Dir, "in/file", "text")
	write(t, c.Dir, "out/file", "text")
	c.Fence = &Fence{Writable: []string{
		filepath.Join(c.Dir, "in"),
		write(t, c.Dir, "granted", "text"),
		filepath.Join(c.Dir, "absent"),
		filepath.Join(c.Dir, "granted/absent"),
	}}
	return c
}

func TestFenceAllows(t *testing.T) {
	needFence(t)
	for _, script := range []string{
		"echo > in/new && echo > in/file && rm in/file && rmdir in/sub",
		"mkdir in/new && mkfifo in/fifo && ln -s file in/link",
		`"$SELF" rename in/file in/sub/file`, // mv would fall back on copying
		"echo > granted",
		"echo > /dev/null && echo > /dev/tty && echo > /dev/stdout && echo > /dev/stderr",
		"cat out/file && ls out",
		"kill -0 $PPID",
	} {
		if o := run(t, fencedShell(t, script)); o.Code != 0 {
			t.Errorf("%s: %q", script, o.stderr)
		}
	}
}

func TestFenceRefuses(t *testing.T) {
	needFence(t)
	for _, script := range []string{
		"echo > out/new", "echo >> out/file", "rm out/file", "mkdir out/new", "rmdir out/sub",
		"mkfifo out/fifo", "ln -s file out/link", "ln out/file in/link",
		`"$SELF" truncate out/file`, `"$SELF" rename out/file in/taken`, `"$SELF" rename in/file out/put`,
		"ln -s ../out/file in/link && echo > in/link",
		"setsid -w sh -c 'echo > out/new'",
	} {
		c := fencedShell(t, script)
		if run(t, c).Code == 0 {
			t.Errorf("%s: allowed", script)
		}
		c = fencedShell(t, script)
		c.Fence = nil
		if o := run(t, c); o.Code != 0 {
			t.Errorf("%s: refused even without a fence: %q", script, o.stderr)
		}
	}
}

func TestEmptyFenceIsStillAFence(t *testing.T) {
	needFence(t)
	c := shell(t, "echo > /dev/null && echo dev; echo > file || echo refused")
	c.Fence = &Fence{}
	wantLines(t, run(t, c).stdout, "dev", "refused")
}

func TestFenceLeavesSocketsOpen(t *testing.T) {
	needFence(t)
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(t.TempDir(), "s")} {
		listener, err := net.Listen(network, address)
		must(t, err)
		o := run(t, fencedShell(t, `"$SELF" dial `+network+" "+listener.Addr().String()))
		want(t, network, o.Code, 0)
		must(t, listener.Close())
	}
}

func TestFencedStartError(t *testing.T) {
	needFence(t)
	_, err := Run(t.Context(), Command{Argv: []string{filepath.Join(t.TempDir(), "absent")}, Fence: &Fence{}})
	if _, ok := errors.AsType[*StartError](err); !ok {
		t.Errorf("got %v, want a StartError", err)
	}
}

func TestProbeLeavesConveneUnfenced(t *testing.T) {
	needFence(t)
	dir := t.TempDir()
	for range 50 {
		must(t, tryFence())
		write(t, dir, "file", "")
	}
}
