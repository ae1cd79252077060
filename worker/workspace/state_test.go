package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"convene/contracts"
)

func TestStateOutlivesATornWrite(t *testing.T) {
	w := &Workspace{root: t.TempDir()}
	path := filepath.Join(w.root, stateFile)
	for range 2000 {
		must(t, w.SetLease(Lease{Run: "first"}))
	}
	if info, err := os.Stat(path); err != nil || info.Size() > 2*maxStateFileBytes {
		t.Fatalf("the file has not started again: %v, %v", info, err)
	}
	for _, run := range []contracts.RunID{"second", "third"} {
		must(t, w.SetLease(Lease{Run: run}))
		must(t, appendToFile(path, []byte("\n"+`{"lease": {"run": "torn", "ref`)))
		if got := readState(w.root).Lease.Run; got != run {
			t.Errorf("got the lease of %q, want %q", got, run)
		}
	}
}
