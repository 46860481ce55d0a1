package admission

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/source/pool"
)

const limit = 200 * memory.MB

func idle() (int64, bool) { return 0, false }

func large(megabytes int64, connections ...*pool.Allotment) Request {
	return Request{Memory: megabytes * memory.MB, Connections: connections, Activity: idle}
}

func short(megabytes int64, connections ...*pool.Allotment) Request {
	return Request{Memory: megabytes * memory.MB, Connections: connections, Short: true}
}

// scenario runs a test with a queue, on a clock that moves only while everything waits.
func scenario(t *testing.T, turns int, test func(t *testing.T, q *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack))) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(memory.NewBudget(limit), turns)
		expect := func(ticket *Ticket, want Lack) {
			t.Helper()
			synctest.Wait()
			if ticket.Lack() == noTurn && want != noTurn {
				time.Sleep(busyTime + tick)
			}
			if got := ticket.Lack(); got != want {
				t.Fatalf("it lacks %+v, want %+v", got, want)
			}
		}
		enter := func(request Request, want Lack) *Ticket {
			t.Helper()
			ticket := q.Enter(request)
			t.Cleanup(ticket.Close)
			time.Sleep(busyTime + tick) // so that an idle one has lost its turn
			expect(ticket, want)
			return ticket
		}
		test(t, q, enter, expect)
	})
}

var nothing, noMemory, noTurn = Lack{}, Lack{Memory: true}, Lack{Turn: true}

func TestShortStatementsHaveAShareOfTheConnections(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		a, b := pool.NewQuota(4).Scans, pool.NewQuota(4).Scans
		first := enter(large(1, a), nothing)
		enter(large(1, a), nothing)
		enter(large(1, a), nothing)
		waiting := enter(large(1, b, a), Lack{Connection: a})
		if b.Free() != 4 || !a.IsWanted() || a.HasSpare() || b.IsWanted() {
			t.Fatal("it should hold nothing while it waits, and want only what it lacks")
		}
		enter(large(1, b), nothing)
		transaction := short(1, a)
		transaction.Lasting = true
		enter(transaction, Lack{Connection: a}).Close()
		lookup, second := enter(short(1, a), nothing), enter(short(1, a), Lack{Connection: a})
		first.Close()
		expect(waiting, nothing)
		expect(second, Lack{Connection: a})
		lookup.Close()
		expect(second, nothing)
		if a.IsWanted() {
			t.Error("nobody wants a connection any more")
		}
	})
}

func TestShortStatementsHaveAShareOfTheMemory(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		running := enter(large(120), nothing)
		waiting := enter(large(170), noMemory)
		behind := enter(large(20), noMemory)
		enter(short(12), nothing)
		enter(short(8), nothing)
		beyond := enter(short(1), noMemory)
		running.Close()
		expect(waiting, nothing)
		expect(behind, noMemory)
		waiting.Close()
		time.Sleep(busyTime + tick)
		expect(behind, nothing)
		expect(beyond, nothing)
	})
}

func TestAPlanOfTheWholeBudgetIsNotStarved(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		running := enter(short(1), nothing)
		whole := enter(large(200), noMemory)
		enter(short(1), noMemory)
		running.Close()
		expect(whole, nothing)
	})
}

func TestOneLocalStatementPassesAFullBudget(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, _ func(*Ticket, Lack)) {
		enter(large(200), nothing)
		enter(large(200), noMemory)
		local := short(1)
		local.Local = true
		enter(local, nothing).Close()
		enter(local, nothing)
		enter(local, noMemory)
	})
}

func TestAHolderGoesFirst(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, _ func(*Ticket, Lack)) {
		enter(large(120), nothing)
		enter(large(170), noMemory)
		own := large(70)
		own.Holding = true
		enter(own, nothing)
	})
}

func TestTurnsPassToTheNextOnceAStatementIsNotBusy(t *testing.T) {
	scenario(t, 1, func(t *testing.T, q *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		var working atomic.Bool
		working.Store(true)
		busy := large(1)
		busy.Activity = func() (int64, bool) { return 0, working.Load() }
		enter(busy, nothing)
		second, third := enter(busy, noTurn), enter(large(1), noTurn)
		enter(short(1), nothing)
		if q.Sharers() != 1 {
			t.Errorf("memory is divided among %d", q.Sharers())
		}
		time.Sleep(longestTurn - 2*time.Second)
		expect(second, noTurn)
		time.Sleep(2 * time.Second)
		expect(second, nothing)
		expect(third, noTurn)
		working.Store(false)
		time.Sleep(busyTime + tick)
		expect(third, nothing)
	})
}

func TestNoTurnComesWhileTheBusyHaveMostOfTheMemory(t *testing.T) {
	scenario(t, 2, func(_ *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		busy := large(120)
		busy.Activity = func() (int64, bool) { return 0, true }
		first, second := enter(busy, nothing), enter(large(20), noTurn)
		first.Close()
		expect(second, nothing)
	})
}

func TestWaitingRevokesCachesAndStopsGrowth(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		grant := enter(large(10), nothing).Grant
		var cache *memory.Account
		cache = grant.Cache(0, func() { cache.Close() })
		working := grant.Account(0)
		if !cache.TryGrow(100*memory.MB) || !working.TryGrow(50*memory.MB) {
			t.Fatal("memory was refused")
		}
		enter(large(100), nothing)
		waiting := enter(large(50), noMemory)
		if working.TryGrow(1) {
			t.Error("an operator grew while a statement waited")
		}
		working.Close()
		time.Sleep(tick)
		expect(waiting, nothing)
	})
}

func TestLeavingLetsOthersIn(t *testing.T) {
	scenario(t, 100, func(t *testing.T, _ *Queue, enter func(Request, Lack) *Ticket, expect func(*Ticket, Lack)) {
		enter(large(120), nothing)
		leaving, behind := enter(large(170), noMemory), enter(large(20), noMemory)
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("the client left")
		cancel(cause)
		if err := leaving.Wait(ctx, noMemory); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
		leaving.Close()
		expect(behind, nothing)
	})
}

func TestEveryStatementIsAdmittedAndNothingIsLeft(t *testing.T) {
	scenario(t, 3, func(t *testing.T, q *Queue, _ func(Request, Lack) *Ticket, _ func(*Ticket, Lack)) {
		sources := []*pool.Allotment{pool.NewQuota(1).Scans, pool.NewQuota(4).Scans, pool.NewQuota(8).Scans}
		var clients sync.WaitGroup
		for seed := range uint64(24) {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 40 {
					request := large(1+random.Int64N(200), sources[random.IntN(len(sources)):]...)
					if seed%2 == 0 {
						request = short(1+random.Int64N(10), sources[random.IntN(len(sources)):][:1]...)
					}
					ticket := q.Enter(request)
					for lack := ticket.Lack(); lack != nothing; lack = ticket.Lack() {
						if err := ticket.Wait(t.Context(), lack); err != nil {
							t.Error(err)
						}
					}
					if used := q.budget.Used(); used > limit+limit*shortPercent/100 {
						t.Errorf("%d bytes are in use", used)
					}
					time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
					ticket.Close()
				}
			})
		}
		clients.Wait()
		if q.budget.Used() != 0 || len(q.short) != 0 || sources[2].Free() != 8 || sources[1].IsWanted() {
			t.Errorf("%d bytes and %d connections are left", q.budget.Used(), 8-sources[2].Free())
		}
	})
}
