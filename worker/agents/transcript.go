package agents

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// transcript follows the file in which a CLI records a conversation, for what its output leaves out.
// Such a format is the CLI's own affair, so a launch must end well without it.
type transcript struct {
	dir, path string
	offset    int64
}

// read gives each whole line that is new, of the first file under dir to fit pattern.
func (t *transcript) read(pattern string, each func(line []byte)) {
	if t.path == "" {
		found, _ := fs.Glob(os.DirFS(t.dir), pattern)
		if len(found) == 0 {
			return
		}
		t.path = filepath.Join(t.dir, found[0])
	}
	file, err := os.Open(t.path)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		each(line)
	}
}
