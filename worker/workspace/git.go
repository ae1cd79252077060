// Package workspace runs all of convene's git commands. It captures the user's
// files, provides private copies of them, saves and merges what is done there,
// and delivers the result.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"convene/worker/process"
)

// These limits only end a command that hangs. A healthy one, even in a huge repository, must never reach them.
const (
	localTimeout   = time.Hour
	networkTimeout = 3 * time.Hour
)

// git runs git commands with one folder, environment and configuration. Its with methods return changed copies.
//
// Each command has a timeout. Ctrl-C does not reach it, because convene answers Ctrl-C by saving
// work, and that takes git. Only a command that uses the network can be cancelled.
type git struct {
	dir    string
	env    []string
	config []string // key=value
	// conversion describes what the configuration does to the content of files.
	conversion conversion
	// lock is inherited by git, so that a workspace stays locked while git outlives a killed convene.
	lock *os.File
	// networkCtx is set for commands that use the network, and cancels them.
	networkCtx context.Context
	// timeout, if set, replaces localTimeout and networkTimeout.
	timeout time.Duration
}

// safeConfig keeps git from running, starting or rewriting anything of the user's.
var safeConfig = []string{
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	"core.splitIndex=false",
	"core.untrackedCache=false",
	"core.quotePath=false",
	"core.safecrlf=false",
	"submodule.recurse=false",
	"commit.gpgSign=false",
	"gc.auto=0",
	"maintenance.auto=false",
	// A commit must be on disk before the journal names it.
	"core.fsync=loose-object,reference",
	"core.fsyncMethod=batch",
}

// flushEachFile turns off the batching of flushes.
const flushEachFile = "core.fsyncMethod=fsync"

// flushIndexToo is for the user's index, which unlike convene's own cannot be made again after a power cut.
const flushIndexToo = "core.fsync=loose-object,reference,index"

// keptGitVariables are the prefixes of the GIT_ variables that convene passes on.
// The others may point git at another repository, as they do in a hook.
var keptGitVariables = []string{
	"GIT_CONFIG_", "GIT_CEILING_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_ATTR_NOSYSTEM",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
}

// newGit returns a git that runs in dir with the user's settings.
func newGit(dir string) git {
	env := slices.DeleteFunc(os.Environ(), isDroppedVariable)
	return git{dir: dir, env: append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")}
}

func isDroppedVariable(entry string) bool {
	kept := slices.ContainsFunc(keptGitVariables, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	return strings.HasPrefix(entry, "GIT_") && !kept
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withConfig(config ...string) git {
	g.config = slices.Concat(g.config, config)
	return g
}

// withNetwork is for commands that contact a remote. They get longer, and are killed once ctx is done.
func (g git) withNetwork(ctx context.Context) git {
	g.networkCtx = ctx
	return g
}

// newContext returns the context of one command, or of one request to a batch command.
func (g git) newContext() (context.Context, context.CancelFunc) {
	parent := context.Background()
	expired := &timeoutError{limit: localTimeout}
	if g.networkCtx != nil {
		parent = g.networkCtx
		expired = &timeoutError{limit: networkTimeout, network: true}
	}
	if g.timeout != 0 {
		expired.limit = g.timeout
	}
	return context.WithTimeoutCause(parent, expired.limit, expired)
}

func (g git) command(ctx context.Context, args []string) *exec.Cmd {
	var flags []string
	for _, setting := range slices.Concat(safeConfig, g.config) {
		flags = append(flags, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(flags, args...)...)
	cmd.Dir = g.dir
	cmd.Env = g.env
	if g.lock != nil {
		cmd.ExtraFiles = []*os.File{g.lock}
	}
	return cmd
}

func (g git) start(args []string) (*process.Group, error) {
	return process.StartGroup(g.command(context.Background(), args))
}

// doInForeground is runInForeground for a command whose output is not needed.
func (g git) doInForeground(args ...string) error {
	_, err := g.runInForeground(args...)
	return err
}

// runInForeground runs a command that may contact a remote or use a key, in convene's own
// process group. So Ctrl-C ends it, and ssh or gpg can ask for a passphrase.
func (g git) runInForeground(args ...string) (string, error) {
	output, err := g.outputInForeground(args...)
	return strings.TrimSuffix(output.Stdout, "\n"), err
}

func (g git) outputInForeground(args ...string) (process.Output, error) {
	ctx, cancel := g.withNetwork(context.Background()).newContext()
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := g.command(ctx, args)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if term.IsTerminal(int(os.Stdin.Fd())) {
		cmd.Stdin = os.Stdin // ssh-keygen asks on the terminal only if that is its input
	}
	cmd.WaitDelay = time.Second // an ssh master keeps stderr open
	err := cmd.Run()
	output := process.Output{Stdout: stdout.String(), Stderr: stderr.String()}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return output, nil
	}
	return output, newGitError(ctx, args[0], output.Stderr, cmp.Or(context.Cause(ctx), err))
}

// runRaw runs a command on input and returns its exact output, even if it fails.
func (g git) runRaw(input string, args ...string) (string, error) {
	command := waitingCommand{git: g, name: args[0], started: func() (*process.Group, error) { return g.start(args) }}
	return command.finish(input)
}

// waitingCommand is a command that has yet to get its input.
type waitingCommand struct {
	git      git
	name     string
	started  func() (*process.Group, error)
	finished bool
}

// startAhead starts a command in the background. The caller must finish it.
func (g git) startAhead(args []string) *waitingCommand {
	started := async(func() (*process.Group, error) { return g.start(args) })
	return &waitingCommand{git: g, name: args[0], started: started}
}

// finish gives the command its input and returns its exact output, even if it fails. A second call does nothing.
func (c *waitingCommand) finish(input string) (string, error) {
	if c.finished {
		return "", nil
	}
	c.finished = true
	ctx, cancel := c.git.newContext()
	defer cancel()
	group, err := c.started()
	if err != nil {
		return "", &gitError{command: c.name, err: err}
	}
	output, err := group.Finish(ctx, input)
	if err != nil {
		return output.Stdout, newGitError(ctx, c.name, output.Stderr, err)
	}
	return output.Stdout, nil
}

// runWithInput runs a command on input and returns its output without the last newline.
func (g git) runWithInput(input string, args ...string) (string, error) {
	out, err := g.runRaw(input, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// run runs a command and returns its output without the last newline.
func (g git) run(args ...string) (string, error) { return g.runWithInput("", args...) }

// do runs a command and discards its output.
func (g git) do(args ...string) error {
	_, err := g.runRaw("", args...)
	return err
}

// list runs a command and returns the NUL-terminated records of its output.
func (g git) list(args ...string) ([]string, error) {
	out, err := g.run(args...)
	return splitNUL(out), err
}

// updateIndex runs update-index with flags on records, which are usually paths. With none it does nothing.
func (g git) updateIndex(records []string, flags ...string) error {
	if len(records) == 0 {
		return nil
	}
	_, err := g.requireConcealingFilters().runWithInput(joinNUL(records), updateIndexArgs(flags)...)
	return err
}

func updateIndexArgs(flags []string) []string {
	return append([]string{"update-index", "-z"}, flags...)
}

// writeTree does not batch its flushes. In a batch, git says nothing if it cannot move a tree into place.
func (g git) writeTree() (Tree, error) {
	tree, err := g.withConfig(flushEachFile).run("write-tree")
	return Tree(tree), err
}

func joinNUL(records []string) string { return strings.Join(records, "\x00") + "\x00" }

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// GitVersion returns git's version, and an error if git is missing or too old.
func GitVersion() (string, error) {
	out, err := newGit("").run("version")
	if err != nil {
		return "", fmt.Errorf("%w\nconvene needs git 2.38 or later on PATH", err)
	}
	version := strings.TrimPrefix(out, "git version ")
	var major, minor int
	_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err != nil || slices.Compare([]int{major, minor}, []int{2, 38}) < 0 {
		return version, fmt.Errorf("git %s cannot merge without a checkout: install git 2.38 or later", version)
	}
	return version, nil
}
