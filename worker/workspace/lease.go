package workspace

import (
	"encoding/json"

	"convene/contracts"
	"convene/worker/process"
)

// Lease says who is using a workspace. It outlives a crash.
type Lease struct {
	Run    contracts.RunID `json:"run,omitempty"`
	Marker process.Marker  `json:"marker,omitempty"`
	// Ref is where the files must be saved before anyone else may have the workspace; empty if they are not wanted.
	Ref Ref `json:"ref,omitempty"`
	// ForHuman says that a person is using the workspace, for as long as that takes.
	ForHuman bool `json:"lent,omitempty"`
	// Opened is the request of the launch that lent the workspace, if the user has opened the step.
	Opened json.RawMessage `json:"opened,omitempty"`
	// From is the commit that was checked out.
	From contracts.Commit `json:"from,omitempty"`
	// Result is how the attempt ended. It is set from then until the attempt's files are saved.
	Result json.RawMessage `json:"result,omitempty"`
	// Boot identifies the boot of the machine in which Result was written.
	Boot string `json:"boot,omitempty"`
}

// Finished returns the lease of an attempt that has ended with report.
func (l Lease) Finished(ref Ref, report json.RawMessage) Lease {
	l.Ref = ref
	l.Marker = ""
	l.Result = report
	l.Boot = bootID()
	return l
}

// TrustedResult returns how the attempt ended, or nil. After a reboot it returns nil
// too, since the files may not all have reached the disk.
func (l Lease) TrustedResult() json.RawMessage {
	if l.Boot == "" || l.Boot != bootID() {
		return nil
	}
	return l.Result
}

func (l Lease) hasUnsavedWork() bool { return l.Ref != "" }

// Lease returns the workspace's current lease.
func (w *Workspace) Lease() Lease { return w.state.Lease }

// SetLease records a lease. The zero lease ends it.
func (w *Workspace) SetLease(lease Lease) error {
	w.state.EndedRun = w.state.lastRun()
	w.state.Lease = lease
	return w.writeState()
}
