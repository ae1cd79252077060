package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// gitError is the failure of a git command.
type gitError struct {
	command string // such as "fetch"
	stderr  string
	killed  bool // by convene; err says why
	err     error
}

// newGitError describes the failure of a command that ran under ctx.
func newGitError(ctx context.Context, command, stderr string, err error) *gitError {
	killed := errors.Is(err, context.Cause(ctx))
	return &gitError{command: command, stderr: strings.TrimSpace(stderr), killed: killed, err: err}
}

func (e *gitError) Error() string {
	switch {
	case e.stderr == "":
		return fmt.Sprintf("git %s: %v", e.command, e.err)
	case e.killed:
		return fmt.Sprintf("git %s: %v\n%s", e.command, e.err, e.stderr)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

func (e *gitError) Unwrap() error { return e.err }

// refusedFile matches how git says that it may not use a file. ssh's "Permission denied (publickey)" is not that.
var refusedFile = lazyregexp.New(`(?m): Permission denied$|insufficient permission`)

// Is tells the system's refusals of a file from git's output, since no exit code says so.
func (e *gitError) Is(target error) bool {
	return target == fs.ErrPermission && refusedFile.MatchString(e.stderr) ||
		target == syscall.EROFS && strings.Contains(e.stderr, "Read-only file system")
}

// timeoutError means that a git command was killed for taking too long.
type timeoutError struct {
	limit   time.Duration
	network bool
}

func (e *timeoutError) Error() string {
	hint := "check for a git filter (such as Git LFS) that hangs, or a disk that does not respond"
	if e.network {
		hint = "check that the remote responds, and that neither ssh nor a credential helper waits for a password"
	}
	return fmt.Sprintf("did not finish in %s, and was killed: %s", textutil.FormatDuration(e.limit), hint)
}

// isTimeout reports whether git was killed for taking too long. That is no answer
// to a question, and a retry would only hang again.
func isTimeout(err error) bool {
	_, ok := errors.AsType[*timeoutError](err)
	return ok
}

// isExitOne reports whether git exited with 1, which many of its commands use for "no".
func isExitOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// isNotARepository reports whether git found no repository. It has no exit code of its own for that.
func isNotARepository(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && strings.Contains(failure.stderr, "not a git repository (or any")
}
