package temporal

import (
	"context"
	"errors"
	"sync"

	sdk "go.temporal.io/sdk/worker"
)

// slots are a machine's jobs. Unlike the SDK's own, one can be vacated
// before its activity ends, so that no agent waits for another's push.
type slots struct {
	taken chan struct{}

	mu sync.Mutex
	// vacated counts the slots that are free already, and that the SDK has yet to release.
	vacated int
}

func newSlots(jobs int) *slots { return &slots{taken: make(chan struct{}, jobs)} }

// tuner has a worker take its activities by these slots.
func (s *slots) tuner() (sdk.WorkerTuner, error) {
	unused, err := sdk.NewFixedSizeSlotSupplier(2)
	tuner, tunerErr := sdk.NewCompositeTuner(sdk.CompositeTunerOptions{
		ActivitySlotSupplier: s,
		WorkflowSlotSupplier: unused, LocalActivitySlotSupplier: unused, NexusSlotSupplier: unused, SessionActivitySlotSupplier: unused,
	})
	return tuner, errors.Join(err, tunerErr)
}

// vacate may be called once by each running activity.
func (s *slots) vacate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vacated++
	<-s.taken
}

func (s *slots) ReserveSlot(ctx context.Context, _ sdk.SlotReservationInfo) (*sdk.SlotPermit, error) {
	select {
	case s.taken <- struct{}{}:
		return &sdk.SlotPermit{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *slots) ReleaseSlot(sdk.SlotReleaseInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.vacated > 0 {
		s.vacated--
	} else {
		<-s.taken
	}
}

// TryReserveSlot is for eager execution, which is off.
func (*slots) TryReserveSlot(sdk.SlotReservationInfo) *sdk.SlotPermit { return nil }

func (*slots) MarkSlotUsed(sdk.SlotMarkUsedInfo) {}

func (s *slots) MaxSlots() int { return cap(s.taken) }
