package admission

import (
	"context"
	"slices"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/source/pool"
)

// Ticket is a statement's place in the queue, and then what it has been given. It is for one goroutine at a time, and must be closed.
type Ticket struct {
	Request
	// Grant is set once the statement lacks nothing.
	Grant *memory.Grant

	queue   *Queue
	changed chan struct{} // tells of a new lack; nil if it never waited

	// The queue's lock guards the rest.
	lack            Lack
	claimsMemory    bool
	claimed         []*pool.Allotment
	slots           []pool.Slot // one for each of Connections, until it is taken
	lane            lane
	closed          bool
	admitted, moved time.Time
	rows            int64 // that it had moved by then
}

// Lack returns what the statement is waiting for.
func (t *Ticket) Lack() Lack {
	if t.changed == nil {
		return Lack{}
	}
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.lack
}

func (t *Ticket) setLack(lack Lack) {
	if lack == t.lack {
		return
	}
	t.lack = lack
	select {
	case t.changed <- struct{}{}:
	default: // It has yet to see the last change.
	}
}

// claim keeps later statements from all that this one has ever lacked. They could otherwise take each thing while it waits for another.
func (t *Ticket) claim(all *claims) {
	if c := t.lack.Connection; c != nil && !slices.Contains(t.claimed, c) {
		t.claimed = append(t.claimed, c)
	}
	for _, allotment := range t.claimed {
		all.connections[allotment] = true
	}
	t.claimsMemory = t.claimsMemory || t.lack.Memory
	if t.claimsMemory {
		all.memory = max(all.memory, t.Memory)
	}
	all.turn = all.turn || t.lack.Turn
}

// Wait returns once the statement no longer lacks just this, or with the cause of ctx's end.
func (t *Ticket) Wait(ctx context.Context, lack Lack) error {
	for t.Lack() == lack {
		select {
		case <-t.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// TakeSlot hands over the slot that an admitted statement has of one of its allotments.
func (t *Ticket) TakeSlot(allotment *pool.Allotment) (slot pool.Slot) {
	for i, one := range t.Connections {
		if one == allotment && t.slots[i] != slot {
			slot, t.slots[i] = t.slots[i], slot
			break
		}
	}
	return slot
}

func (t *Ticket) cancelSlots() {
	for _, slot := range t.slots {
		slot.Cancel()
	}
	t.slots = t.slots[:0]
}

// Close leaves the queue, or gives back the grant and the slots that have not been taken. It may be called twice.
func (t *Ticket) Close() {
	q := t.queue
	q.change(func() {
		isThis := func(other *Ticket) bool { return other == t }
		q.waiting, q.large = slices.DeleteFunc(q.waiting, isThis), slices.DeleteFunc(q.large, isThis)
		if t.Grant != nil && !t.closed {
			t.cancelSlots()
			t.Grant.Close()
			q.count(t, -1)
		}
		t.closed = true
	})
}
