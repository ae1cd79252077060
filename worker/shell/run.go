package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/secrets"
	"convene/contracts/textutil"
	"convene/worker/agents"
	"convene/worker/process"
)

// maxLogSize is the most of one command's output that goes to Check.Log.
const maxLogSize = 16 << 20

// Check is one run of a check's command.
type Check struct {
	contracts.Command
	// Script is what /bin/sh gets in place of the command's line.
	Script string
	Env    agents.Env
	// Log gets the whole output, masked.
	Log io.Writer
}

// Result is how a command ended. Its DeniedWrites are set even if it passed.
type Result struct {
	contracts.CheckRun
	// Crashed says that a command which failed died by a signal, or printed a race report or a sanitizer's error.
	Crashed  bool
	TimedOut bool
}

// run runs a set-up command.
func (s *Shell) run(ctx context.Context, command contracts.Command) (contracts.CheckRun, error) {
	result, err := s.RunCheck(ctx, Check{
		Command: command,
		Script:  command.Line,
		Env:     s.setupEnv(command.Dir),
		Log:     io.Discard,
	})
	return result.CheckRun, err
}

// RunCheck runs a command with /bin/sh. A command that fails is a result, and no error.
// The error is context.Canceled if the command was stopped; any other is the machine's.
func (s *Shell) RunCheck(ctx context.Context, check Check) (Result, error) {
	result := Result{CheckRun: contracts.CheckRun{Command: check.Line, Status: contracts.CheckFailed}}
	dir := filepath.Join(s.ws.Dir, check.Dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		result.Output = check.Dir + " is no longer a folder"
		return result, nil
	}
	var fence *process.Fence
	if s.config.Fenced {
		fence = s.Fence(nil)
	}
	timeout := cmp.Or(check.Timeout, s.config.Timeout)
	output := commandOutput{shell: s, denied: s.WatchDeniedWrites(dir, fence), log: check.Log}
	s.log.Activity(contracts.Activity{Kind: contracts.Ran, Text: s.config.Masker.Mask(check.Line)})
	exit, err := process.Run(ctx, process.Command{
		Argv:    []string{"/bin/sh", "-c", "exec 2>&1; " + strings.ReplaceAll(check.Script, "\x00", "")},
		Dir:     dir,
		Env:     check.Env.List(),
		Marker:  s.Marker,
		Fence:   fence,
		Timeout: timeout,
		Stdout:  output.readLine,
	})
	if startErr, ok := errors.AsType[*process.StartError](err); ok {
		result.Output = startErr.Error()
		return result, nil
	}
	if err != nil {
		return result, err
	}
	if exit.Stop == process.Cancelled {
		return result, context.Canceled
	}
	result.DeniedWrites = output.denied.Hints()
	for _, hint := range result.DeniedWrites {
		s.log.Activity(contracts.Activity{Kind: contracts.Refused, Text: hint})
	}
	if exit.Code == 0 && exit.Stop != process.TimedOut {
		result.Status = contracts.CheckPassed
		return result, nil
	}

	result.Output = output.excerpt.String()
	result.Crashed = output.crashed || exit.Stop == process.Exited && diedBySignal(exit)
	if exit.Stop == process.TimedOut {
		result.TimedOut = true
		result.Output += fmt.Sprintf("\n(stopped after %s)", textutil.FormatDuration(timeout))
	} else if isProgramMissing(exit.Code, result.Output) {
		result.Status = contracts.CheckCouldNotRun
	}
	return result, nil
}

// commandOutput masks and logs what a command prints, and keeps what would explain a failure.
type commandOutput struct {
	shell   *Shell
	log     io.Writer
	logSize int
	excerpt excerpt
	denied  *DeniedWrites
	crashed bool
	midLine bool // of a line that comes in pieces, only the first is used
}

func (o *commandOutput) readLine(line []byte, ends bool) process.LineKind {
	if !o.midLine {
		o.addLine(secrets.MaskLine(o.shell.config.Masker, line, ends))
	}
	o.midLine = !ends
	return process.Progress
}

func (o *commandOutput) addLine(line string) {
	o.shell.log.Activity(contracts.Activity{Kind: contracts.Printed, Text: line})
	line = textutil.Sanitize(strings.TrimSuffix(line, "\r"))
	o.denied.Scan(line)
	o.crashed = o.crashed || reportsCrash(line)

	line = strings.ReplaceAll(line, o.shell.ws.Dir+"/", "")
	o.excerpt.add(line)
	if o.logSize < maxLogSize {
		o.logSize += len(line) + len("\n")
		_, _ = io.WriteString(o.log, line+"\n") // the excerpt is enough to go on with
	}
}

// crashReports are what Go's race detector, the sanitizers and shells print.
var crashReports = []string{"WARNING: DATA RACE", "Sanitizer:", "Segmentation fault", "(core dumped)"}

func reportsCrash(line string) bool {
	return slices.ContainsFunc(crashReports, func(report string) bool { return strings.Contains(line, report) })
}

// diedBySignal also takes a shell's way of saying so, for the signals that a bug raises.
func diedBySignal(exit process.Exit) bool {
	const shellBase = 128
	signal := syscall.Signal(exit.Code - shellBase)
	bugs := []syscall.Signal{syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE}
	return exit.Signal != "" || slices.Contains(bugs, signal)
}

// programNotFound is how shells, env and make say that a program is not installed.
// It does not match a relative path: the work itself has to provide that file.
var programNotFound = lazyregexp.New(
	`(?m)^(\S*(sh|env|make(\[\d+\])?)|\S+: (line )?\d+): ` + // who says so
		`(.*: )?['‘]?(/\S+|[^\s/]+?)['’]?: ` + // an absolute path or a bare name
		`(not found|command not found|No such file or directory)$`)

// pytestNotFound is how Python says the same of its test runner.
var pytestNotFound = lazyregexp.New(`^\S*python[\d.]*: No module named pytest\s*$`)

// exitNotFound is a shell's exit code for a program that it cannot find.
const exitNotFound = 127

func isProgramMissing(exitCode int, output string) bool {
	if pytestNotFound.MatchString(output) {
		return true
	}
	// make has an exit code of its own, and prints the shell's.
	exitedNotFound := exitCode == exitNotFound || strings.Contains(output, "] Error 127")
	return exitedNotFound && programNotFound.MatchString(output)
}
