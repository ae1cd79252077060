package logs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// Journal is a run's one writer.
type Journal struct {
	file   *os.File
	size   int64
	masker *Masker
}

// ErrLocked means that another process is running the run.
var ErrLocked = errors.New("the run is going on in another process")

// Create begins a journal with its first events, which it numbers. It appears whole and locked, so nobody sees a run
// that is ownerless or lacks some of them.
func Create(dir Dir, masker *Masker, first ...contracts.Event) (*Journal, *Run, error) {
	file, err := createDraft(dir)
	if err != nil {
		return nil, nil, err
	}
	j := &Journal{file: file, masker: masker}
	run := NewRun(dir)
	if err := j.begin(run, first); err != nil {
		return nil, nil, errors.Join(err, file.Close(), os.RemoveAll(string(dir)))
	}
	if err := publish(dir, file); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return j, run, nil
}

// begin writes the first events with one sync, and applies them to run.
func (j *Journal) begin(run *Run, first []contracts.Event) error {
	now := time.Now()
	var lines strings.Builder
	for i, e := range first {
		e.Seq = i + 1
		e.Time = now
		e = MaskFreeText(j.masker, e)
		lines.WriteString(lineOf(e))
		run.Apply(e)
	}
	j.size = int64(lines.Len())
	if err := j.write(lines.String(), true); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

func lineOf(e contracts.Event) string { return string(contracts.JSON(e)) + "\n" }

// createDraft makes a journal's file, locked and under a temporary name.
func createDraft(dir Dir) (*os.File, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(dir.Journal()+".new", os.O_CREATE|os.O_EXCL|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// publish renames a draft to the journal's name, in a way that survives a reboot.
func publish(dir Dir, draft *os.File) error {
	if err := os.Rename(draft.Name(), dir.Journal()); err != nil {
		return err
	}
	return dir.syncFolders()
}

// syncFolders puts the journal's name on disk, and that of the run's folder.
func (d Dir) syncFolders() error {
	if err := syncPath(string(d)); err != nil {
		return err
	}
	return syncPath(filepath.Dir(string(d)))
}

// SyncJournal returns once all that can be read in the journal is on disk. Its writer shows a line before it syncs it.
func (d Dir) SyncJournal() error {
	if err := syncPath(d.Journal()); err != nil {
		return err
	}
	return d.syncFolders()
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Open locks a run's journal for this process, and reads it. A torn last line is cut off.
func Open(dir Dir) (*Journal, *Run, error) {
	file, err := os.OpenFile(dir.Journal(), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, nil, contracts.AsMachineError(err)
	}
	earlierCancels := dir.postedCancels() // one that is posted once the run is locked is for this process
	if err := lock(file); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	reader := NewReader(dir)
	if err := reader.ReadNew(nil); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	if err := file.Truncate(reader.offset); err != nil {
		return nil, nil, contracts.AsMachineError(errors.Join(err, file.Close()))
	}
	reader.Run.earlierCancels = earlierCancels
	return &Journal{file: file, size: reader.offset, masker: NewMasker(nil, nil)}, reader.Run, nil
}

// lock tries for half a second, since Live holds the lock for a moment too.
func lock(file *os.File) error {
	for range 50 {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return fmt.Errorf("lock %s: %w", file.Name(), err)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ErrLocked
}

// Live reports whether a process owns the run.
func (d Dir) Live() bool { return isLocked(d.Journal(), unix.LOCK_SH) }

// Deleted reports whether the file has been removed under its writer, as by git clean -x.
func (j *Journal) Deleted() bool {
	var stat unix.Stat_t
	err := unix.Fstat(int(j.file.Fd()), &stat)
	return err == nil && stat.Nlink == 0
}

// Restore puts a deleted journal back, from the file that is still open.
func (j *Journal) Restore(dir Dir) error {
	file, err := createDraft(dir)
	if err != nil {
		return err
	}
	if err := j.copyTo(dir, file); err != nil {
		return errors.Join(err, file.Close())
	}
	deleted := j.file
	j.file = file
	return deleted.Close()
}

func (j *Journal) copyTo(dir Dir, draft *os.File) error {
	if _, err := io.Copy(draft, io.NewSectionReader(j.file, 0, j.size)); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return publish(dir, draft)
}

// MaskWith sets the secrets that later lines are kept free of.
func (j *Journal) MaskWith(masker *Masker) { j.masker = masker }

// Append writes one event, and returns it as a reader will see it: masked.
func (j *Journal) Append(e contracts.Event) (contracts.Event, error) {
	e = MaskFreeText(j.masker, e)
	line := lineOf(e)
	if err := j.write(line, mustSurviveReboot(e.Kind())); err != nil {
		// Half a line would be damage once another followed it.
		return e, errors.Join(fmt.Errorf("write the journal: %w", err), j.file.Truncate(j.size))
	}
	j.size += int64(len(line))
	return e, nil
}

func (j *Journal) write(line string, sync bool) error {
	if _, err := j.file.WriteString(line); err != nil {
		return err
	}
	if !sync {
		return nil
	}
	return j.file.Sync()
}

// mustSurviveReboot reports whether events of this kind end a run, or cost money or a person's time.
func mustSurviveReboot(kind contracts.EventKind) bool {
	switch kind {
	case contracts.EndEvent, contracts.DeliveryEvent:
		return true
	case contracts.ReplyEvent, contracts.SuspensionEvent, contracts.UseEvent:
		return true
	case contracts.AnswerEvent, contracts.AmendmentEvent:
		return true
	}
	return false
}

// Close unlocks the journal.
func (j *Journal) Close() error {
	// Closing alone would leave it locked while a child, forked just now, still has the descriptor.
	unlockErr := unix.Flock(int(j.file.Fd()), unix.LOCK_UN)
	closeErr := j.file.Close()
	return errors.Join(unlockErr, closeErr)
}
