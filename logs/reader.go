package logs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/segmentio/encoding/json"

	"convene/contracts"
)

// Reader follows a journal, which may still be growing.
type Reader struct {
	Run    *Run
	offset int64
}

// NewReader starts at the head of a run's journal.
func NewReader(dir Dir) *Reader { return &Reader{Run: NewRun(dir)} }

// Read returns a run as it stands.
func Read(dir Dir) (*Run, error) {
	reader := NewReader(dir)
	err := reader.Refresh(nil)
	return reader.Run, err
}

// Refresh is ReadNew for a process that does not own the run. It also finds out whether another does.
func (r *Reader) Refresh(each func(contracts.Event)) error {
	// In this order, a run that ends in between is not taken for interrupted.
	r.Run.Live = r.Run.Dir.Live()
	return r.ReadNew(each)
}

// ReadNew applies the lines that are new, and calls each, if it is set, after every one. A line that has not ended
// is left for later.
func (r *Reader) ReadNew(each func(contracts.Event)) error {
	file, err := os.Open(r.Run.Dir.Journal())
	if err != nil {
		return contracts.AsMachineError(err)
	}
	defer file.Close()

	lines := bufio.NewReader(io.NewSectionReader(file, r.offset, math.MaxInt64))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return contracts.AsMachineError(err)
		}
		e, err := r.parse(line)
		if err != nil {
			return contracts.AsMachineError(err)
		}
		r.offset += int64(len(line))
		r.Run.Apply(e)
		if each != nil {
			each(e)
		}
	}
	if r.Run.LastSeq == 0 {
		return contracts.AsMachineError(r.damaged(errors.New("it has no first line")))
	}
	return nil
}

// parse decodes the journal's next line, and makes sure that it belongs there.
func (r *Reader) parse(line []byte) (contracts.Event, error) {
	e, err := decodeEvent(line)
	if err != nil {
		return e, r.damaged(err)
	}
	isSpec := e.Kind() == contracts.SpecEvent
	if isSpec && e.Spec.Version > contracts.JournalVersion {
		return e, fmt.Errorf("%s was written by a newer convene (format %d): upgrade to open it",
			r.Run.Dir.Journal(), e.Spec.Version)
	}
	isFirst := e.Seq == 1
	if e.Seq != r.Run.LastSeq+1 || isFirst != isSpec {
		return e, r.damaged(errors.New("a line is missing or out of place"))
	}
	return e, nil
}

// decodeEvent does not use encoding/json, which takes most of the time of a command on a long run.
func decodeEvent(line []byte) (contracts.Event, error) {
	var e contracts.Event
	err := json.Unmarshal(line, &e)
	return e, err
}

func (r *Reader) damaged(cause error) error {
	return fmt.Errorf("%s is damaged at line %d: %w\n"+
		"The work is still in git: `git for-each-ref refs/convene/%s/` lists it. "+
		"To resume from before the damage, cut the file there",
		r.Run.Dir.Journal(), r.Run.LastSeq+1, cause, r.Run.Dir.Run())
}
