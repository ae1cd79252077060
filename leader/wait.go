package leader

import (
	"context"

	"convene/contracts"
	"convene/logs"
)

// Wait waits until the run has stopped and its command has done with it, or until ctx ends. Either way it returns the
// run's state. If a cluster is executing the run with no process attached, it starts one, which outlives the wait.
func (p *Project) Wait(ctx context.Context, dir logs.Dir) (*logs.Run, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changes := logs.Watch(ctx, string(dir)).Changes
	reader := logs.NewReader(dir)
	run := reader.Run
	attachedAt := 0
	for {
		_, watching := <-changes
		wasBusy := dir.Busy() // the mark may come or go during the read
		if err := reader.Refresh(nil); err != nil {
			return nil, err
		}
		switch {
		case !watching:
			return run, nil
		case run.Live || wasBusy || dir.Busy():
			continue
		case run.Outcome() != contracts.Interrupted || run.LastSeq == attachedAt:
			return run, nil // after an attached process that got no further, another would fail too
		}
		attachedAt = run.LastSeq
		if _, err := p.attachIfOnCluster(run); err != nil {
			return nil, err
		}
	}
}
