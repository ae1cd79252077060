package workspace

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"convene/worker/process"
)

// batchCommand is a git command that keeps running to answer one request after another, since starting
// git takes longer than most requests. It starts when it is first needed, and again after a failure.
// Each request must be safe to repeat.
type batchCommand struct {
	git     git
	args    []string
	packDir string

	mu    sync.Mutex
	group *process.Group // nil if it is not running
	file  string         // the one that requestByFile uses again and again, or ""
	// packsAtStart is when the packs had last changed as it started.
	packsAtStart time.Time
}

func (r *Repo) newBatchCommand(g git, args ...string) *batchCommand {
	return &batchCommand{git: g, args: args, packDir: filepath.Join(r.objectsDir(), "pack")}
}

// request sends input, reads up to the first line that ends with terminator, and returns what
// came before the terminator. Each request has its own timeout.
func (b *batchCommand) request(input, terminator string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requestLocked(input, terminator)
}

// requestByFile is request for a command that reads the name of a file, and answers with one line.
func (b *batchCommand) requestByFile(content string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.file = cmp.Or(b.file, "request-"+rand.Text())
	if err := overwriteFile(filepath.Join(b.git.dir, b.file), content); err != nil {
		return "", err
	}
	return b.requestLocked(b.file+"\n", "")
}

// warmUp starts the command in the background, unless it is running.
func (b *batchCommand) warmUp() {
	if !b.mu.TryLock() { // locked here, so that a later stop waits for the start
		return
	}
	go func() {
		defer b.mu.Unlock()
		_ = b.startLocked() // a request tries again, and reports the error
	}()
}

func (b *batchCommand) startLocked() error {
	if b.group != nil {
		return nil
	}
	b.packsAtStart = b.packsChanged()
	group, err := b.git.start(b.args)
	if err != nil {
		return &gitError{command: b.args[0], err: err}
	}
	b.group = group
	return nil
}

// packsChanged returns when a pack was last added or removed.
func (b *batchCommand) packsChanged() time.Time {
	info, err := os.Stat(b.packDir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (b *batchCommand) requestLocked(input, terminator string) (string, error) {
	// Git goes on trusting a pack that `git gc` has deleted, and would not store an object that was in it.
	if !b.packsChanged().Equal(b.packsAtStart) {
		b.stopLocked()
	}
	wasIdle := b.group != nil
	reply, err := b.tryRequest(input, terminator)
	if err != nil && wasIdle && !isTimeout(err) { // it may have been killed meanwhile
		return b.tryRequest(input, terminator)
	}
	return reply, err
}

func (b *batchCommand) tryRequest(input, terminator string) (string, error) {
	if err := b.startLocked(); err != nil {
		return "", err
	}
	ctx, cancel := b.git.newContext()
	defer cancel()
	reply, requestErr := b.group.Request(ctx, input, terminator)
	if requestErr == nil {
		return strings.TrimSuffix(reply, terminator+"\n"), nil
	}
	output, exitErr := b.group.Finish(ctx, "")
	b.group = nil
	return "", newGitError(ctx, b.args[0], output.Stderr, cmp.Or(exitErr, requestErr))
}

// stop ends the command by closing its input.
func (b *batchCommand) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file != "" {
		_ = os.Remove(filepath.Join(b.git.dir, b.file)) // it is small, and nothing reads it again
	}
	b.stopLocked()
}

func (b *batchCommand) stopLocked() {
	if b.group == nil {
		return
	}
	ctx, cancel := b.git.newContext()
	defer cancel()
	_, _ = b.group.Finish(ctx, "") // it has answered every request
	b.group = nil
}
