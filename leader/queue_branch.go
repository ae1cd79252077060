package leader

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// followQueueTip keeps the run's branch at the tip of its merge queue, if it has one, until stop is called.
// That is done beside the run, and skips the tips that it has no time for.
func (e *Execution) followQueueTip() (stop func()) {
	spec := e.settings.worker.Spec
	if spec.Backlog() == nil || spec.Branch == "" || e.isRebase() {
		return func() {}
	}
	latest := make(chan contracts.Commit, 1)
	e.recorder.observers = append(e.recorder.observers, func(_ *logs.Run, event contracts.Event) {
		if event.Note == nil || event.Note.Item == nil || event.Note.Item.Status != contracts.ItemMerged {
			return
		}
		// Of items that were checked together, only the last has a commit that was checked.
		if item := event.Note.Item; item.Commit == item.Checked {
			select {
			case <-latest:
			default:
			}
			latest <- item.Commit
		}
	})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for tip := range latest {
			if err := e.moveBranchToTip(tip); err != nil {
				e.recorder.warnUnwritten(fmt.Errorf("move the run's branch: %w", err))
			}
		}
	}()
	return func() {
		close(latest)
		<-stopped
	}
}

func (e *Execution) moveBranchToTip(tip contracts.Commit) error {
	repo := e.settings.worker.Repo
	// If a power cut took the lines about this tip, a resume would take its items off the branch again.
	if err := logs.RunDir(repo.RecordsPath(), e.settings.worker.Spec.Run).SyncJournal(); err != nil {
		return err
	}
	branch, at := e.ownBranch()
	// By this ref, ownBranch knows the commit for the run's own.
	if err := repo.SetRef(unfinishedRef(e.settings.worker.Spec.Run, tip), tip); err != nil {
		return err
	}
	_, err := repo.TryUpdateBranch(branch, tip, at)
	return err
}
