package team

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// updateLog is every update so far, one to a line. An update's revision is its number there.
type updateLog struct {
	file    *os.File
	updates []update
}

type update struct{ Key, Old, New string }

func openLog(path string) (*updateLog, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	log := &updateLog{file: file}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	content, err := io.ReadAll(file)
	for line := range strings.Lines(string(content)) {
		var u update
		if json.Unmarshal([]byte(line), &u) == nil {
			log.updates = append(log.updates, u)
		}
	}
	return log, err
}

func (l *updateLog) close() { _, _ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN), l.file.Close() }

func (l *updateLog) count() int { return len(l.updates) }

func (l *updateLog) reset() error {
	if l.count() == 0 {
		return nil
	}
	l.updates = nil
	return l.file.Truncate(0)
}

func (l *updateLog) add(doc *document, key, value string) error {
	u := update{Key: key, Old: doc.get(key)}
	doc.set(key, value)
	u.New, doc.revision = doc.get(key), l.count()+1
	l.updates = append(l.updates, u)
	_, err := fmt.Fprintf(l.file, "\n%s\n", contracts.JSON(u)) // the first newline ends a line that a crash tore
	return err
}

// replay applies the updates that doc has not seen, except where a person has changed that key meanwhile.
func (l *updateLog) replay(doc *document) {
	for _, u := range l.updates[min(doc.revision, l.count()):] {
		if doc.get(u.Key) == u.Old {
			doc.set(u.Key, u.New)
		}
	}
	doc.revision = l.count()
}
