//go:build chaos

package chaos

import (
	"syscall"
	"time"

	"convene/internal/sandbox"
)

// The part of a command's usual time within which it is interrupted.
const (
	anyMoment = 1.0  // for a command that starts again from the top
	soon      = 0.25 // for one that goes on from where it was, so that a round takes several kills
)

// disturb runs convene, and at a random moment strikes with the scenario's fault, while that has kills left.
// If the command ends first, the power is still cut: what it has reported must be on disk.
func (m *machine) disturb(within float64, args ...string) (ended sandbox.Result, interrupted bool) {
	s := m.scenario
	var moment <-chan time.Time
	if s.usualTime > 0 && s.kills < s.wantKills {
		// The span grows, so that the command gets through on a machine that has become slower.
		span := float64(s.usualTime) * within * (1 + float64(m.killsInARow)/20)
		moment = time.After(time.Duration(m.random.Float64() * span))
	}
	began := time.Now()
	command := m.StartProgram(m.convene, args...)
	select {
	case <-moment:
		interrupted = m.strike(command)
	case <-command.Done():
		if m.killsInARow == 0 {
			s.usualTime = time.Since(began)
		}
		if s.fault == powerCut {
			m.cutPower(command)
		}
	case <-time.After(sandbox.CommandTimeout):
		m.violation(unfinished, "%v hangs\n%s", args, command.Stderr())
		m.t.FailNow()
	}
	ended = command.Wait()
	if interrupted {
		s.kills++
		m.killsInARow++
	} else {
		m.killsInARow = 0
	}
	if m.background == nil {
		m.auditProcesses()
	}
	return ended, interrupted
}

// strike reports whether the fault came in time to interrupt the command, or the convene in the background.
func (m *machine) strike(command *sandbox.Process) bool {
	switch m.scenario.fault {
	case powerCut:
		m.cutPower(command)
	case fullDisk:
		must(m.t, m.disk.fill())
		command.Wait()
		must(m.t, m.disk.makeRoom())
	case sigkill:
		if m.background != nil && m.coinToss() {
			return m.killBackground()
		}
		m.kill(command)
	}
	code := command.Wait().Code
	return code == killedCode || code != 0 && m.scenario.fault == fullDisk
}

// killedCode is the exit code of a process that a signal has ended.
const killedCode = -1

// kill kills convene or its whole process group.
func (m *machine) kill(convene *sandbox.Process) {
	if m.coinToss() {
		signal(convene, -convene.PID(), syscall.SIGKILL)
	} else {
		signal(convene, convene.PID(), syscall.SIGKILL)
	}
}

// killBackground reports whether the convene in the background was still running.
func (m *machine) killBackground() bool {
	m.kill(m.background)
	ended := m.background.Wait()
	m.background = nil
	return ended.Code == killedCode
}

// signal signals a process or its group, unless it has ended and its id may be another's.
func signal(process *sandbox.Process, target int, sig syscall.Signal) {
	select {
	case <-process.Done():
	default:
		_ = syscall.Kill(target, sig) // it may be ending
	}
}

// cutPower loses what was not flushed, ends every process of the machine, and boots it again.
func (m *machine) cutPower(command *sandbox.Process) {
	running := []*sandbox.Process{command}
	if m.background != nil {
		running = append(running, m.background)
		m.background = nil
	}
	// On a real machine, convene would not live to see the disk's errors.
	for _, convene := range running {
		signal(convene, convene.PID(), syscall.SIGSTOP)
	}
	written := m.events()
	if m.coinToss() {
		must(m.t, m.disk.commitMetadata())
	}
	must(m.t, m.disk.shutDown())
	for _, convene := range running {
		signal(convene, convene.PID(), syscall.SIGKILL)
		convene.Wait()
	}
	m.KillSurvivors()
	m.auditProcesses()
	must(m.t, m.disk.reboot())
	m.auditRepliesKept(written)
}
