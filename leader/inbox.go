package leader

import (
	"context"

	"convene/contracts"
	"convene/logs"
)

// post sends an event to the process that is executing a run. It returns the run's state once tookEffect reports
// true, or once that process is gone. That state is on disk, so the user may be told of it.
func (p *Project) post(
	ctx context.Context, dir logs.Dir, event contracts.Event, tookEffect func(*logs.Run) bool,
) (*logs.Run, error) {
	if err := dir.Post(event); err != nil {
		return nil, contracts.AsMachineError(err)
	}
	run, err := p.watchUntil(ctx, dir, tookEffect)
	if err != nil {
		return nil, err
	}
	if err := dir.SyncJournal(); err != nil {
		return nil, contracts.AsMachineError(err)
	}
	return run, ctx.Err()
}
