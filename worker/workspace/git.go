// Package workspace is convene's only door to git: it captures the user's
// files, lends private copies of them, saves and merges what is done there, and
// delivers the result.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// git runs git in one setting.
type git struct {
	dir    string
	env    []string
	config []string // key=value
	// held is a lock that git inherits, so that it outlives convene for as long as git does.
	held *os.File
}

// safeConfig keeps git from running, starting or rewriting anything of the user's.
var safeConfig = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false",
	"core.quotePath=false", "core.safecrlf=false", "submodule.recurse=false", "commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false",
	// A commit must be on disk before the journal names it.
	"core.fsync=loose-object,reference", "core.fsyncMethod=batch",
}

// userEnv is the environment without the variables that aim git at a repository, as in a hook.
func userEnv() []string {
	kept := []string{"GIT_CONFIG_", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "GIT_CEILING_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL", "GIT_ASKPASS"}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !slices.ContainsFunc(kept, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withConfig(config ...string) git {
	g.config = slices.Concat(g.config, config)
	return g
}

func (g git) command(args ...string) *exec.Cmd {
	var flags []string
	for _, setting := range slices.Concat(safeConfig, g.config) {
		flags = append(flags, "-c", setting)
	}
	cmd := exec.Command("git", append(flags, args...)...)
	cmd.Dir, cmd.Env = g.dir, g.env
	// Out of reach of Ctrl-C, which convene answers by saving work.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.held != nil {
		cmd.ExtraFiles = []*os.File{g.held}
	}
	return cmd
}

func (g git) stream(in io.Reader, out io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &stderr
	if err := cmd.Run(); err != nil {
		return &gitError{verb: args[0], stderr: strings.TrimSpace(stderr.String()), err: err}
	}
	return nil
}

// feed runs git on input, and gives its output without the last newline.
func (g git) feed(input string, args ...string) (string, error) {
	var in io.Reader
	if input != "" {
		in = strings.NewReader(input)
	}
	var out strings.Builder
	err := g.stream(in, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (g git) run(args ...string) (string, error) { return g.feed("", args...) }

func (g git) do(args ...string) error { return g.stream(nil, nil, args...) }

// list runs a command whose records end in NUL.
func (g git) list(args ...string) ([]string, error) {
	out, err := g.run(args...)
	return records(out), err
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

type gitError struct {
	verb, stderr string
	err          error
}

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.verb, e.err)
	}
	return fmt.Sprintf("git %s: %s", e.verb, e.stderr)
}

func (e *gitError) Unwrap() error { return e.err }

// saidNo reports whether git exited with 1, which many of its commands use for "no".
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// GitVersion gives git's version, or says why it will not do.
func GitVersion() (string, error) {
	out, err := git{env: userEnv()}.run("version")
	if err != nil {
		return "", fmt.Errorf("%w\nconvene needs git 2.38 or later on PATH", err)
	}
	version := strings.TrimPrefix(out, "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major == 2 && minor < 38 || major < 2 {
		return version, fmt.Errorf("git %s cannot merge without a checkout: install git 2.38 or later", version)
	}
	return version, nil
}
