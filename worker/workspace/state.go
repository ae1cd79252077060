package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"convene/contracts"
)

// stateFile has a line for each state, of which the last whole one counts. A call changes the state three times, and
// to add a line is far quicker than to replace a file.
const stateFile = "state.json"

// maxStateFileBytes is the size past which the file starts again.
const maxStateFileBytes = 32 << 10

// state is what a workspace remembers between runs.
type state struct {
	Lease Lease `json:"lease,omitzero"`
	// EndedRun is the run whose lease ended last. By it, a project that has moved knows its idle workspaces.
	EndedRun contracts.RunID `json:"run,omitempty"`
	// Boot identifies the boot of the machine in which the files were written.
	Boot string `json:"boot,omitempty"`
	// Repaired says that the files are from an earlier boot, and are kept only until they have been saved.
	Repaired bool `json:"repaired,omitempty"`
	// Dir is where the files are, from the workspace's root.
	Dir string `json:"dir,omitempty"`
	// Temp is the TMPDIR that the workspace had last.
	Temp string `json:"temp,omitempty"`
	// Copied are the user's ignored files that were copied in.
	Copied []string `json:"copied,omitempty"`
	// SetupFiles are what set-up added, when it last ran with SetupKey. A folder among them is set-up's as a whole.
	SetupFiles []string `json:"made,omitempty"`
	SetupKey   string   `json:"recipe,omitempty"`
	// SetupDirs are the folders that it made, and in which an agent may put files of its own.
	SetupDirs []string `json:"made_dirs,omitempty"`
	// SetupEnded is zero in the state of the first release, which took every folder as a whole.
	SetupEnded time.Time `json:"made_at,omitzero"`
	// SetupSteps are the commands that made those files. Only a workspace for checks records them.
	SetupSteps []SetupStep `json:"steps,omitempty"`
	// OldCRLF is what oldCRLFFiles found under the attributes that OldCRLFKey stands for.
	OldCRLF    []string `json:"old_crlf,omitempty"`
	OldCRLFKey string   `json:"old_crlf_key,omitempty"`
}

func readState(root string) state {
	var s state
	content, _ := os.ReadFile(filepath.Join(root, stateFile))
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(content))) {
		if json.Unmarshal(line, &s) == nil {
			break
		}
	}
	if s.Dir == "" {
		// Earlier releases did not record it, and kept the files in the only folder under "files".
		if entries, _ := os.ReadDir(filepath.Join(root, "files")); len(entries) > 0 {
			s.Dir = filepath.Join("files", entries[0].Name())
		}
	}
	return s
}

// lastRun returns the run that has the workspace, or else the one that had it last.
func (s state) lastRun() contracts.RunID { return cmp.Or(s.Lease.Run, s.EndedRun) }

func (w *Workspace) writeState() error {
	path := filepath.Join(w.root, stateFile)
	line := append([]byte("\n"), contracts.JSON(w.state)...) // the last line may be torn
	if info, err := os.Stat(path); err == nil && info.Size() < maxStateFileBytes {
		return appendToFile(path, line)
	}
	if err := os.WriteFile(path+".new", line, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
