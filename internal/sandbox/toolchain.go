package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// toolchain is what the go command says of itself and of this module.
type toolchain struct {
	GOROOT, GOCACHE, GOMOD string
}

func (c toolchain) moduleRoot() string { return filepath.Dir(c.GOMOD) }

var findToolchain = sync.OnceValues(func() (toolchain, error) {
	var found toolchain
	out, err := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMOD").Output()
	if err != nil {
		return found, fmt.Errorf("go env: %w", err)
	}
	err = json.Unmarshal(out, &found)
	return found, err
})

func goToolchain(t testing.TB) toolchain {
	t.Helper()
	found, err := findToolchain()
	check(t, err)
	return found
}

// binaryDir outlives any one test, so only Main can remove it.
var binaryDir string

// Main is the TestMain of a package whose tests run convene.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "convene-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Binary returns the path of convene, which it builds on first use.
func Binary(t testing.TB) string {
	t.Helper()
	if binaryDir == "" {
		t.Fatal("tests that run convene need: func TestMain(m *testing.M) { sandbox.Main(m) }")
	}
	path, err := build()
	check(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "convene")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "convene")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build convene: %w\n%s", err, out)
	}
	return path, nil
})
