//go:build chaos

package chaos

import (
	"context"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"convene/internal/sandbox"
)

// An aim says when a command is interrupted.
type aim int

const (
	// anyMoment is within the command's usual time.
	anyMoment aim = iota
	// soon is within a quarter of that, so that a run takes several kills.
	soon
	// oftenMidWrite is, half of the time, just as the command changes the user's files. They are a mix of old and
	// new for only a few milliseconds, which chance alone would miss.
	oftenMidWrite
)

// chooseMoment returns a channel that is closed when it is time to strike, and a function that ends the wait.
// The command is left alone until its usual time is known, and once the scenario has had its kills.
func (m *machine) chooseMoment(when aim) (moment <-chan struct{}, stop func()) {
	s := m.scenario
	if s.usualTime == 0 || s.kills >= s.wantKills {
		return nil, func() {}
	}
	if when == oftenMidWrite && m.coinToss() {
		return m.watchForWrite()
	}
	// The span grows, so that the command gets through on a machine that has become slower.
	span := float64(s.usualTime) * (1 + float64(m.killsInARow)/20)
	if when == soon {
		span /= 4
	}
	ctx, cancel := context.WithTimeout(m.t.Context(), time.Duration(m.random.Float64()*span))
	return ctx.Done(), cancel
}

// watchForWrite is chooseMoment for one of the first changes in the project's top folder.
func (m *machine) watchForWrite() (moment <-chan struct{}, stop func()) {
	watcher, err := fsnotify.NewWatcher()
	must(m.t, err)
	must(m.t, watcher.Add(m.Project))
	written := make(chan struct{})
	changes := 1 + m.random.IntN(changedFiles)
	go func() {
		defer close(written)
		for range changes {
			<-watcher.Events
		}
	}()
	return written, func() { _ = watcher.Close() }
}

// disturb runs convene, and strikes with the scenario's fault.
// If the command ends first, the power is still cut: what it has reported must be on disk.
func (m *machine) disturb(when aim, args ...string) (ended sandbox.Result, interrupted bool) {
	s := m.scenario
	moment, stop := m.chooseMoment(when)
	defer stop()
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
	mayHaveSeenFault := false
	switch m.scenario.fault {
	case powerCut:
		mayHaveSeenFault = m.cutPower(command)
	case fullDisk:
		mayHaveSeenFault = true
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
	return code == killedCode || code != 0 && mayHaveSeenFault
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

// cutPower loses what was not flushed, ends every process of the machine, and boots it again. It reports whether
// the command was still running, since a thread can meet the dead disk, and exit, before SIGSTOP reaches it.
func (m *machine) cutPower(command *sandbox.Process) (wasRunning bool) {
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
	select {
	case <-command.Done():
	default:
		wasRunning = true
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
	return wasRunning
}
