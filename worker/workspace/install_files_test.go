package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFileContainsAcrossReads(t *testing.T) {
	const text = "0123456789"
	file := filepath.Join(t.TempDir(), "large")
	for offset := scanBufferSize - 3*len(text); offset <= scanBufferSize+1; offset++ {
		must(t, os.WriteFile(file, []byte(strings.Repeat("x", offset)+text), 0o600))
		for wanted, want := range map[string]bool{text: true, text + "x": false} {
			got, err := fileContains(file, []string{"absent", wanted})
			must(t, err)
			if got != want {
				t.Errorf("at offset %d, found %q: %v", offset, wanted, got)
			}
		}
	}
}
