package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"convene/contracts/textutil"
)

const (
	commandTimeout = 2 * time.Minute
	maxErrorBytes  = 1000
)

// command is one call of a CLI.
type command struct {
	name      string
	args, env []string
	// files are put in the folder in which it runs, by name. Text travels in them, and never as an argument.
	files map[string]string
}

type output struct{ stdout, stderr string }

// run runs the command where it finds no repository to act on, and no terminal to ask on.
func (c command) run() (output, error) {
	dir, err := os.MkdirTemp("", "convene-forge-")
	if err != nil {
		return output{}, err
	}
	defer os.RemoveAll(dir)
	for name, content := range c.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return output{}, err
		}
	}

	expired := fmt.Errorf("no answer in %s", textutil.FormatDuration(commandTimeout))
	ctx, cancel := context.WithTimeoutCause(context.Background(), commandTimeout, expired)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, c.name, c.args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "NO_COLOR=1", "CLICOLOR_FORCE=0")
	cmd.Env = append(cmd.Env, c.env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second // a helper of the CLI's may keep its streams open
	err = cmd.Run()
	out := output{stdout.String(), stderr.String()}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out, nil
	}
	return out, c.failure(cmp.Or(context.Cause(ctx), err), out.stderr+"\n"+out.stdout)
}

func (c command) succeeds() bool {
	_, err := c.run()
	return err == nil
}

// failure describes how the command failed, with what it said on one line.
func (c command) failure(err error, said string) error {
	said = strings.Join(strings.Fields(textutil.Sanitize(said)), " ")
	if said == "" {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return fmt.Errorf("%s: %w: %s", c.name, err, textutil.Truncate(said, maxErrorBytes))
}

// ask runs a command that prints JSON.
func ask[T any](c command) (T, error) {
	out, err := c.run()
	if err != nil {
		var none T
		return none, err
	}
	return decode[T](c, out)
}

func decode[T any](c command, out output) (T, error) {
	var reply T
	if err := json.Unmarshal([]byte(out.stdout), &reply); err != nil {
		return reply, c.failure(fmt.Errorf("its reply cannot be read: %w", err), out.stdout)
	}
	return reply, nil
}
