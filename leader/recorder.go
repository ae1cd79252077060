package leader

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"convene/contracts"
	"convene/logs"
)

// recorder holds a run's lock. It is the only writer of the journal, and keeps the run's state and the files derived
// from it up to date.
//
// Only the journal decides an outcome. A failure to write any other record, such as an agent's log, contract.md,
// result.json or a memory, is a warning.
type recorder struct {
	project *Project
	journal *logs.Journal
	run     *logs.Run
	// attachments are put back with the journal, if that is deleted.
	attachments contracts.AttachmentContents
	// observers are called with each event once the run has applied it.
	observers []func(*logs.Run, contracts.Event)

	mu       sync.Mutex // guards warnings, which come from every attempt's goroutine
	warnings []error    // not yet reported
}

// createRecorder creates the journal of a new run.
func (p *Project) createRecorder(dir logs.Dir, masker *logs.Masker, first ...contracts.Event) (*recorder, error) {
	journal, run, err := logs.Create(dir, masker, first...)
	if err != nil {
		return nil, err
	}
	return &recorder{project: p, journal: journal, run: run}, nil
}

// openRecorder locks an existing run, and reads it.
func (p *Project) openRecorder(dir logs.Dir) (*recorder, error) {
	journal, run, err := logs.Open(dir)
	if err != nil {
		return nil, err
	}
	return &recorder{project: p, journal: journal, run: run}, nil
}

// record journals an event that has just happened.
func (r *recorder) record(event contracts.Event) error {
	event.Seq = r.run.LastSeq + 1
	event.Time = time.Now()
	return r.append(event)
}

// recordBetweenExecutions journals an event of a run that has stopped. It gets the time of the last event, which keeps
// the wait since then out of the run's duration.
func (r *recorder) recordBetweenExecutions(event contracts.Event) error {
	event.Seq = r.run.LastSeq + 1
	event.Time = r.run.LastTime
	return r.append(event)
}

// append journals an event that already has its number and time.
func (r *recorder) append(event contracts.Event) error {
	if r.journal.Deleted() {
		if err := r.restoreJournal(); err != nil {
			return fmt.Errorf("the journal was deleted, and cannot be put back: %w", err)
		}
	}
	masked, err := r.journal.Append(event)
	if err != nil {
		return err
	}
	r.run.Apply(masked)
	r.warnUnwritten(r.run.UpdateFiles(masked))
	for _, observe := range r.observers {
		observe(r.run, masked)
	}
	return nil
}

// restoreJournal writes the journal again after something like git clean -x has deleted it.
func (r *recorder) restoreJournal() error {
	if err := r.project.checkout.CreateRecordsDir(); err != nil {
		return err
	}
	r.warnUnwritten(r.run.Dir.SaveAttachments(r.attachments))
	return r.journal.Restore(r.run.Dir)
}

// warnUnwritten keeps a failure to write a record other than the journal, to be reported once. It ignores nil.
func (r *recorder) warnUnwritten(err error) {
	if err == nil {
		return
	}
	warning := unwrittenError(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.warnings, func(known error) bool { return known.Error() == warning.Error() }) {
		r.warnings = append(r.warnings, warning)
	}
}

func unwrittenError(err error) error {
	return fmt.Errorf("a record could not be written, which does not affect the run: %w", err)
}

// recordWarnings journals the warnings so far as notes for the run's summary. It must wait until the scheduler has
// stopped, because a cluster numbers the events until then.
func (r *recorder) recordWarnings() {
	for _, warning := range r.takeWarnings() {
		note := contracts.Note{Text: warning.Error(), Notable: true}
		if err := r.record(contracts.Event{Note: &note}); err != nil {
			r.project.options.Warn(warning)
		}
	}
}

func (r *recorder) takeWarnings() []error {
	r.mu.Lock()
	defer r.mu.Unlock()
	warnings := r.warnings
	r.warnings = nil
	return warnings
}

// close releases the run's lock, and passes the warnings that the journal lacks to the project's caller.
func (r *recorder) close() {
	_ = r.journal.Close() // every line that matters was synced
	for _, warning := range r.takeWarnings() {
		r.project.options.Warn(warning)
	}
}
