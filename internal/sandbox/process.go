package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// CommandTimeout is far more than any command needs. It turns a hang into a failure that shows the output.
// A suite with slower commands raises it before its tests start.
var CommandTimeout = 3 * time.Minute

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs convene to its end.
func (m *Machine) Run(args ...string) Result {
	m.t.Helper()
	return m.Start(args...).Wait()
}

// Start starts convene and does not wait for it.
func (m *Machine) Start(args ...string) *Process {
	m.t.Helper()
	argv := slices.Concat(m.Wrapper, []string{Binary(m.t)}, args)
	return m.start(m.Command(argv[0], argv[1:]...))
}

// StartProgram starts another program and does not wait for it.
func (m *Machine) StartProgram(name string, args ...string) *Process {
	m.t.Helper()
	return m.start(m.Command(name, args...))
}

// Exec runs another program to its end.
func (m *Machine) Exec(name string, args ...string) Result {
	m.t.Helper()
	return m.StartProgram(name, args...).Wait()
}

// Git runs git, which must succeed, and returns its output without the last newline.
func (m *Machine) Git(args ...string) string {
	m.t.Helper()
	result := m.Exec("git", args...)
	if result.Code != 0 {
		m.t.Fatalf("git %s: %v", strings.Join(args, " "), result)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Command prepares a program for a test that connects the streams itself. A bare name is one on the machine's PATH.
func (m *Machine) Command(name string, args ...string) *exec.Cmd {
	if filepath.Base(name) == name {
		name = filepath.Join(m.binDir, name) // exec would search the test's own PATH
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = m.Project
	cmd.Env = slices.Clone(m.Env)
	return cmd
}

// Process is a command that has been started.
type Process struct {
	m          *Machine
	cmd        *exec.Cmd
	stdoutPath string
	stderrPath string
	done       chan struct{}
}

// start sends output to files: they can be read at any time, and an orphan that keeps them open cannot block Wait.
func (m *Machine) start(cmd *exec.Cmd) *Process {
	m.t.Helper()
	stdout, err := os.CreateTemp(m.Root, "stdout-")
	must(m.t, err)
	defer stdout.Close()
	stderr, err := os.CreateTemp(m.Root, "stderr-")
	must(m.t, err)
	defer stderr.Close()

	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the developer's terminal
	must(m.t, cmd.Start())
	p := &Process{m: m, cmd: cmd, stdoutPath: stdout.Name(), stderrPath: stderr.Name(), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // with no pipes to copy, the error is only the exit status
	}()
	return p
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.m.Read(p.stdoutPath) }

// Stderr returns what the process has printed to standard error so far.
func (p *Process) Stderr() string { return p.m.Read(p.stderrPath) }

// PID returns the id of the process, which is that of its group too.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal signals the process, and not its children.
func (p *Process) Signal(signal os.Signal) {
	p.m.t.Helper()
	must(p.m.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.m.t.Helper()
	select {
	case <-p.done:
	case <-time.After(CommandTimeout):
		p.m.t.Fatalf("%v is still running after %v\nstdout:\n%s\nstderr:\n%s",
			p.cmd, CommandTimeout, p.Stdout(), p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}
