package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Only a command that can never finish gets shortTimeout, so no test depends on the speed of the machine.
const (
	shortTimeout = 100 * time.Millisecond
	hang         = "sleep 3600"
)

func newFIFO(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fifo")
	must(t, unix.Mkfifo(path, 0o600))
	return path
}

func TestHungFilterTimesOut(t *testing.T) {
	repo, head := openRepo(t, map[string]string{"filter.test.smudge": hang})
	w, err := repo.Pool(ForAgents).Acquire("", head)
	must(t, err)
	defer w.Close()
	w.files.timeout = shortTimeout
	wantErrorText(t, w.Checkout(head, nil), "git read-tree: did not finish", "filter")
}

func TestFilterThatLeavesAProcessDoesNotBlockCheckout(t *testing.T) {
	// The process keeps git's stderr open until the test ends.
	fifo := newFIFO(t)
	repo, head := openRepo(t, map[string]string{"filter.test.smudge": fmt.Sprintf("cat '%s' >/dev/null & cat", fifo)})
	w, err := repo.Pool(ForAgents).Acquire("", head)
	must(t, err)
	defer w.Close()
	must(t, w.Checkout(head, nil))
	must(t, os.WriteFile(fifo, nil, 0o600))
}

func TestHungBatchRequestTimesOutAndTheNextOneWorks(t *testing.T) {
	repo, head := openRepo(t, nil)
	repo.hashCommit.git.timeout = shortTimeout
	_, err := repo.hashCommit.request(newFIFO(t)+"\n", "") // git waits for a writer
	wantErrorText(t, err, "git hash-object: did not finish")

	repo.hashCommit.git.timeout = 0
	tree, err := repo.Tree(head)
	must(t, err)
	_, err = repo.commit(tree, "After the timeout", head)
	must(t, err)
}

func TestBatchCommandsThatEndedWhileIdleStartAgain(t *testing.T) {
	w, head := checkOutHead(t, newCheckout(t, "echo a >a; commit"))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, command := range w.repo.batchCommands() {
		must(t, command.startLocked())
		_, err := command.group.Request(cancelled, "", "no answer ends so") // kills it
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("git %s: got %v", command.args[0], err)
		}
	}

	shell(t, w.Dir, "echo b >a")
	snapshot, err := w.Snapshot(head, testFilters)
	must(t, err)
	_, err = w.Commit(snapshot, RunRef("run", "step"), "Change", head)
	must(t, err)
	wantSame(t, "the file", shell(t, w.repo.Root, "git show refs/convene/run/step:a"), "b")
}

func TestFailedBatchRequestSaysWhy(t *testing.T) {
	repo, head := openRepo(t, nil)
	wantErrorText(t, repo.SetRef("refs/convene/a..b", head), "git update-ref: fatal:")
	must(t, repo.SetRef(RunRef("run", "name"), head))
}

// openRemote returns a local remote that runs script in place of git's server.
func openRemote(t *testing.T, script string) *Remote {
	t.Helper()
	repo, _ := openRepo(t, map[string]string{
		"remote.origin.url":         t.TempDir(),
		"remote.origin.uploadpack":  script + " #",
		"remote.origin.receivepack": script + " #",
	})
	remote, err := repo.Remote("origin")
	must(t, err)
	return remote
}

func TestHungRemoteTimesOut(t *testing.T) {
	remote := openRemote(t, hang)
	remote.git.timeout = shortTimeout
	err := remote.Fetch("0123456789012345678901234567890123456789")
	wantErrorText(t, err, "git fetch: did not finish", "credential helper")
	wantErrorText(t, remote.PushRun("run"), "git push: did not finish")
	wantErrorText(t, remote.DeleteRefs("run"), "git ls-remote: did not finish")
}

func TestCancellingKillsAllThatGitStarted(t *testing.T) {
	fifo := newFIFO(t)
	remote := openRemote(t, fmt.Sprintf("trap '' TERM; echo stuck >&2; %s >'%s'", hang, fifo))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pushed := make(chan error)
	go func() { pushed <- remote.WithContext(ctx).PushRun("run") }()

	reader, err := os.Open(fifo) // returns once the script has started
	must(t, err)
	defer reader.Close()
	cancel()
	err = <-pushed
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	wantErrorText(t, err, "git push: context canceled", "stuck")
	_, err = io.ReadAll(reader) // returns once the script is gone
	must(t, err)

	// Local commands, which save work, are not cancelled.
	_, err = remote.repo.CaptureBase(nil, func() []string { return nil })
	must(t, err)
}

func TestTimeoutIsNotTakenForAnAnswer(t *testing.T) {
	repo, head := openRepo(t, nil)
	// Every command hangs as it reads this file of settings.
	repo.user = repo.user.withEnv("GIT_CONFIG_GLOBAL=" + newFIFO(t))
	repo.user.timeout = shortTimeout

	_, headErr := repo.readHead()
	_, mergeBaseErr := repo.MergeBase("main", head)
	_, updateErr := repo.UpdateBranch("result", head, "")
	for name, err := range map[string]error{"readHead": headErr, "MergeBase": mergeBaseErr, "UpdateBranch": updateErr} {
		if !isTimeout(err) {
			t.Errorf("%s: got %v, want a timeout", name, err)
		}
	}
}
