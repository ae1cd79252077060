package sandbox

import (
	"encoding/base64"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Temporal is a real Temporal server on loopback, from the `temporal` on PATH.
type Temporal struct {
	Address string

	t    testing.TB
	dir  string
	args []string
	cmd  *exec.Cmd
}

// StartTemporal starts a server with these namespaces beside the default one, until the test ends.
func StartTemporal(t testing.TB, namespaces ...string) *Temporal {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	s := &Temporal{Address: free.Addr().String(), t: t, dir: t.TempDir()}
	check(t, free.Close())
	_, port, _ := strings.Cut(s.Address, ":")
	s.args = []string{"server", "start-dev", "--headless", "--ip=127.0.0.1", "--port=" + port, "--db-filename=" + filepath.Join(s.dir, "temporal.db"), "--sqlite-pragma=journal_mode=wal"}
	for _, namespace := range namespaces {
		s.args = append(s.args, "--namespace="+namespace)
	}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *Temporal) command(args ...string) *exec.Cmd {
	cmd := exec.Command("temporal", args...)
	cmd.Env = []string{"HOME=" + s.dir, "TEMPORAL_ADDRESS=" + s.Address}
	return cmd
}

func (s *Temporal) start() {
	s.cmd = s.command(s.args...)
	check(s.t, s.cmd.Start())
	for deadline := time.Now().Add(2 * time.Minute); s.command("workflow", "count").Run() != nil; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.kill()
			s.t.Fatal("the Temporal server did not start")
		}
	}
}

func (s *Temporal) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // it was killed
}

// Restart kills the server, and starts it again on the same database.
func (s *Temporal) Restart() {
	s.kill()
	s.start()
}

// Histories gives every payload in the history of every workflow in the default namespace.
func (s *Temporal) Histories() string {
	list, err := s.command("workflow", "list", "--output=json").Output()
	check(s.t, err)
	var payloads strings.Builder
	for _, id := range regexp.MustCompile(`"workflowId": *"([^"]+)"`).FindAllSubmatch(list, -1) {
		history, err := s.command("workflow", "show", "--output=json", "--no-json-shorthand-payloads", "--workflow-id="+string(id[1])).Output()
		check(s.t, err)
		for _, data := range regexp.MustCompile(`"data": *"([^"]+)"`).FindAllSubmatch(history, -1) {
			payload, err := base64.StdEncoding.DecodeString(string(data[1]))
			check(s.t, err)
			payloads.Write(append(payload, '\n'))
		}
	}
	return payloads.String()
}
