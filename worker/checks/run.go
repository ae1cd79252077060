package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/agents"
	"convene/worker/shell"
	"convene/worker/testresults"
	"convene/worker/workspace"
)

// trial is one run of some commands, in order, in a clean workspace.
type trial struct {
	commit   contracts.Commit
	commands []contracts.Command
	// repeat sets apart the runs that would otherwise be the same.
	repeat int
	// keepGoing and only are as in testresults.Options.
	keepGoing bool
	only      []string

	// fromAnyRun lets the outcomes of an earlier execution stand in.
	fromAnyRun bool
	// heading, if set, is logged before the commands run.
	heading string
}

// runLast returns the outcome of a trial's last command.
func (s *session) runLast(t trial) outcome {
	outcomes := s.runSuite(t)
	return outcomes[len(outcomes)-1]
}

// runToTheEnd runs a trial that has failed by its tests, and lets no failed test stop it. If it then passes,
// the whole command has run, and nothing else is wrong.
func (s *session) runToTheEnd(t trial) outcome {
	command := t.commands[len(t.commands)-1]
	if command.JUnit == "" {
		t.keepGoing = true
		t.heading = "Once more, going on after failed tests"
		return s.runLast(t)
	}
	// Such a runner has no hook to keep it going, so it must be all that the command runs.
	o := s.runLast(t)
	if isOneCommand(command.Line) {
		o.Status = contracts.CheckPassed
	}
	return o
}

// runSuite returns the outcome of each of a trial's commands, from the cache if it has them.
func (s *session) runSuite(t trial) []outcome {
	skipped := make([]outcome, len(t.commands))
	if s.err != nil {
		return skipped
	}
	if outcomes, found := s.cached(t); found {
		return outcomes
	}
	endTurn := s.takeTurn()
	defer endTurn()
	if s.err != nil {
		return skipped
	}
	// The check that this one waited for may have been the same.
	if outcomes, found := s.cached(t); found {
		return outcomes
	}
	outcomes, err := s.runInWorkspace(t)
	if s.failed(err) {
		return skipped
	}
	s.store(t, outcomes)
	return outcomes
}

// takeTurn waits for other checks of the project, and returns what ends this one's turn.
func (s *session) takeTurn() (end func()) {
	end, err := s.Repo.TakeCheckTurn(s.ctx, max(s.Jobs, 1), func() {
		s.log.Activity(contracts.Activity{Kind: contracts.Said, Text: "Waiting for another check of this project"})
	})
	if err != nil {
		s.failed(err)
		return func() {}
	}
	return end
}

func (s *session) runInWorkspace(t trial) ([]outcome, error) {
	if t.heading != "" {
		s.log.Activity(contracts.Activity{Kind: contracts.Said, Text: t.heading})
	}
	var outcomes []outcome
	failedSetup, err := s.inWorkspace(t.commit, t.commands, func(sh *shell.Shell, ws *workspace.Workspace) error {
		for i, command := range t.commands {
			if i > 0 {
				if err := ws.RestoreTrackedFiles(t.commit); err != nil {
					return err
				}
			}
			o, err := s.runCommand(sh, ws, t, command)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, o)
		}
		return nil
	})
	if failedSetup != nil {
		return slices.Repeat([]outcome{setupOutcome(*failedSetup)}, len(t.commands)), nil
	}
	return outcomes, err
}

// inWorkspace calls use in a clean workspace that holds commit, and is set up for commands.
// If a set-up command fails, it returns that command's run instead.
func (s *session) inWorkspace(
	commit contracts.Commit, commands []contracts.Command, use func(*shell.Shell, *workspace.Workspace) error,
) (failedSetup *contracts.CheckRun, err error) {
	ws, err := s.Pool.Acquire("", commit)
	if err != nil {
		return nil, err
	}
	defer func() {
		ws.MarkDirty() // so that the next trial does not see what this one wrote
		s.Pool.Release(ws)
	}()

	sh := s.Shells.For(ws, s.log)
	if err := sh.Checkout(commit); err != nil {
		return nil, err
	}
	failedSetup, err = sh.SetUpForChecks(s.ctx, commit, commands)
	if err != nil || failedSetup != nil {
		return failedSetup, err
	}
	if err := ws.SetLease(sh.Lease()); err != nil {
		return nil, err
	}
	if err := use(sh, ws); err != nil {
		return nil, err
	}
	_ = ws.RecordCheckOutput(s.Spec.Run) // without it, more of an agent's ignored files are named
	return nil, ws.SetLease(workspace.Lease{})
}

func setupOutcome(failed contracts.CheckRun) outcome {
	return outcome{
		Status:       contracts.CheckCouldNotRun,
		FailedSetup:  failed.Command,
		Output:       failed.Output,
		DeniedWrites: failed.DeniedWrites,
	}
}

func (s *session) runCommand(
	sh *shell.Shell, ws *workspace.Workspace, t trial, command contracts.Command,
) (outcome, error) {
	// The path is the same each time, since a build may be cached by the environment that holds it.
	temp := filepath.Join(ws.Scratch, "tests")
	defer func() { _ = workspace.RemoveAll(temp) }() // what the runners write there is not masked
	recorder, err := newRecorder(ws, temp, t, command, sh.CheckEnv(command.Dir))
	if err != nil {
		return outcome{}, err
	}
	logName, log, err := s.cache.createLog()
	if err != nil {
		return outcome{}, err
	}
	defer log.Close()

	ran, err := sh.RunCheck(s.ctx, shell.Check{
		Command: command,
		Script:  everyLineMustSucceed(command.Line),
		Env:     recorder.Env,
		Log:     log,
	})
	if err != nil {
		return outcome{}, err
	}
	report, err := recorder.Report()
	if err != nil {
		return outcome{}, err
	}
	if ran.TimedOut && report.HasRunner {
		report.Incomplete = true // even if the reports so far are whole
	}
	o := outcome{
		Status:       ran.Status,
		Output:       ran.Output,
		DeniedWrites: ran.DeniedWrites,
		Tests:        s.maskReport(report, ws),
		Crashed:      ran.Crashed || report.Crashed && !ran.TimedOut, // a runner that was stopped looks as if it died
	}
	if o.passed() && !o.hasFailedTests() && !t.keepGoing {
		return o, os.Remove(log.Name()) // nobody will ask for it
	}
	o.Log = logName
	return o, nil
}

func newRecorder(
	ws *workspace.Workspace, temp string, t trial, command contracts.Command, env agents.Env,
) (*testresults.Recorder, error) {
	if err := workspace.RemoveAll(temp); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return nil, err
	}
	return testresults.NewRecorder(testresults.Options{
		Root:      ws.Dir,
		Dir:       filepath.Join(ws.Dir, command.Dir),
		Command:   command.Line,
		Temp:      temp,
		JUnit:     string(command.JUnit),
		KeepGoing: t.keepGoing,
		Only:      t.only,
		NoCache:   t.repeat > 0,
	}, env)
}

// maskReport removes secrets, escape sequences and the workspace's path from what the runners wrote.
func (s *session) maskReport(report testresults.Report, ws *workspace.Workspace) testresults.Report {
	mask := func(text string) string {
		text = strings.ReplaceAll(text, "file://"+ws.Dir+"/", "")
		text = strings.ReplaceAll(text, ws.Dir+"/", "")
		return s.Masker.Mask(text)
	}
	report.Errors = textutil.Sanitize(mask(report.Errors))
	for i := range report.Tests {
		test := &report.Tests[i]
		test.Name = escapeControls(mask(test.Name))
		test.Output = textutil.Sanitize(mask(test.Output))
	}
	return report
}

// escapeControls writes the control characters in a test's name as escapes. Without them, the cases of a table
// whose inputs differ in nothing else would share a name.
func escapeControls(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
