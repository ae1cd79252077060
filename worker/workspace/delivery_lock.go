package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"convene/worker/process"
)

// LockDeliveries takes the one lock under which the repository's branches are moved, from any of its worktrees.
// If another process has it, LockDeliveries calls waiting, and waits.
func (r *Repo) LockDeliveries(waiting func()) (release func(), err error) {
	// A lock on the folder itself leaves nothing in it, and does not depend on CONVENE_HOME.
	dir, err := os.Open(r.commonDir)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		waiting()
	}
	for errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		err = unix.Flock(int(dir.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		_ = dir.Close()
		const remedy = "keep the repository on a file system with working locks"
		return nil, fmt.Errorf("cannot lock %s: %w: %s", r.commonDir, err, remedy)
	}
	if err := r.finishUnflushedMove(); err != nil {
		unlock(dir)
		return nil, fmt.Errorf("finish the files of an interrupted move of a branch: %w", err)
	}
	r.deliveryLock.Store(dir)
	return func() {
		if r.deliveryLock.CompareAndSwap(dir, nil) {
			unlock(dir)
		}
	}, nil
}

// outliveScript runs git with its output in descriptor 3. The shell keeps the lock, which is descriptor 4, to
// itself: a daemon that one of git's filters starts, such as gpg-agent, would hold it for ever.
const outliveScript = `"$@" >&3 2>&3 3>&- 4>&-; exit`

// doToTheEnd runs a command that changes the user's branch, index or files. If convene is
// killed, the command still finishes, and the delivery lock is held until it has.
func (r *Repo) doToTheEnd(g git, input string, args ...string) error {
	// With convene gone, a pipe would end git or a filter at its first message.
	output, err := os.CreateTemp(r.dir, "output-")
	if err != nil {
		return err
	}
	defer output.Close()
	if err := os.Remove(output.Name()); err != nil {
		return err
	}
	g = g.withConfig(flushIndexToo)
	ctx, cancel := g.newContext()
	defer cancel()
	cmd := exec.Command("/bin/sh", append([]string{"-c", outliveScript, "sh"}, g.command(ctx, args).Args...)...)
	cmd.Dir = g.dir
	cmd.Env = g.env
	cmd.ExtraFiles = []*os.File{output, r.deliveryLock.Load()}
	group, err := process.StartGroup(cmd)
	if err != nil {
		return &gitError{command: args[0], err: err}
	}
	if _, err := group.Finish(ctx, input); err != nil {
		var said strings.Builder
		_, _ = output.Seek(0, io.SeekStart)
		_, _ = io.Copy(&said, output)
		return newGitError(ctx, args[0], said.String(), err)
	}
	return nil
}
