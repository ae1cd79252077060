package demo

import (
	"context"
	"os"
	"path/filepath"

	"convene/contracts"
	"convene/logs"
)

// MergedVariable tells the queue's agent the folder that MarkMerges writes to.
const MergedVariable = "DEMO_MERGED"

// MarkMerges makes a file in folder for each item that a run merges, until ctx ends. The scripted agents take their
// turns by those.
func MarkMerges(ctx context.Context, run logs.Dir, folder string) error {
	reader := logs.NewReader(run)
	changes := logs.Watch(ctx, string(run)).Changes
	for ctx.Err() == nil {
		if err := reader.Refresh(nil); err != nil {
			return err
		}
		for _, id := range logs.ItemsWith(reader.Run.ItemResults(), contracts.ItemMerged) {
			if err := os.WriteFile(filepath.Join(folder, string(id)), nil, 0o644); err != nil {
				return err
			}
		}
		<-changes
	}
	return nil
}
