package workspace

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
)

// resident is a git command that stays to answer one request after another,
// since starting git takes longer than most of what it is asked. It ends with its input.
type resident struct {
	git  git
	args []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// ask sends a request, and gives the answer up to its last line, which must end as given.
func (r *resident) ask(request, ending string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd == nil {
		if err := r.start(); err != nil {
			return "", err
		}
	}
	var answer strings.Builder
	_, err := io.WriteString(r.in, request)
	for err == nil && !strings.HasSuffix(answer.String(), ending+"\n") {
		var line string
		line, err = r.out.ReadString('\n')
		answer.WriteString(line)
	}
	if err != nil {
		err = errors.Join(err, r.stop())
		return "", &gitError{verb: r.args[0], stderr: strings.TrimSpace(r.stderr.String()), err: err}
	}
	return strings.TrimSuffix(answer.String(), ending+"\n"), nil
}

func (r *resident) start() error {
	cmd := r.git.command(r.args...)
	r.stderr.Reset()
	cmd.Stderr = &r.stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd, r.in, r.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (r *resident) stop() error {
	cmd := r.cmd
	r.cmd = nil
	return errors.Join(r.in.Close(), cmd.Wait())
}

func (r *resident) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		_ = r.stop() // it has answered all that it was asked
	}
}
