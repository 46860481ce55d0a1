package pool

import (
	"context"
	"errors"
	"testing"
)

type fakeConn struct{ broken, discarded bool }

func (c *fakeConn) Rest() bool  { return !c.broken }
func (c *fakeConn) Alive() bool { return true }
func (c *fakeConn) Discard()    { c.discarded = true }

func newPool(t *testing.T, quota *Quota) *Pool[*fakeConn] {
	p := New(quota.Scans, 0, func(context.Context, func(Dial) Dial) (*fakeConn, error) { return new(fakeConn), nil })
	t.Cleanup(p.Close)
	return p
}

func take(t *testing.T, p *Pool[*fakeConn]) *fakeConn {
	t.Helper()
	c, err := p.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOnlyFitConnectionsAreReused(t *testing.T) {
	p := newPool(t, NewQuota(1))
	first := take(t, p)
	p.Put(first)
	if take(t, p) != first {
		t.Fatal("an idle connection was passed over")
	}
	first.broken = true
	p.Put(first)
	second := take(t, p)
	if second == first || !first.discarded {
		t.Fatal("a broken connection was kept")
	}
	p.Close()
	p.Put(second)
	if !second.discarded {
		t.Error("a closed pool kept a connection")
	}
}

func TestRolesShareTheQuotaAndNoConnection(t *testing.T) {
	quota := NewQuota(1)
	ann, bob := newPool(t, quota), newPool(t, quota)
	anns := take(t, ann)
	if _, err := bob.Take(t.Context()); !errors.Is(err, ErrBusy) {
		t.Fatalf("got %v", err)
	}
	ann.Put(anns)
	if take(t, bob) == anns || !anns.discarded {
		t.Error("another role's idle connection should make way")
	}
}

func TestBorrowGoesOverTheLimitOnlyForItsJob(t *testing.T) {
	p := newPool(t, NewQuota(1))
	held := take(t, p)
	var borrowed *fakeConn
	err := p.Borrow(t.Context(), func(c *fakeConn) error {
		borrowed = c
		return nil
	})
	if err != nil || borrowed == held || !borrowed.discarded {
		t.Errorf("got %+v, %v", borrowed, err)
	}
}

func TestFailureToConnectCostsNoSlot(t *testing.T) {
	down := errors.New("down")
	p := New(NewQuota(1).Scans, 0, func(context.Context, func(Dial) Dial) (*fakeConn, error) { return nil, down })
	if _, err := p.Take(t.Context()); !errors.Is(err, down) || p.Free() == 0 || !p.Failing.Load() {
		t.Errorf("got %v; full: %t, failing: %t", err, p.Free() == 0, p.Failing.Load())
	}
}
