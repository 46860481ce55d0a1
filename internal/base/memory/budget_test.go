package memory

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"

	"pgsmj/internal/base/pgerr"
)

func admit(t *testing.T, b *Budget, minimum int64) *Grant {
	t.Helper()
	grant, err := b.Admit(t.Context(), minimum, false)
	if err != nil {
		t.Fatal(err)
	}
	return grant
}

// applicant is a call of Admit that may still be waiting.
type applicant struct {
	grant *Grant
	err   error
}

// apply returns once the call has ended or is queued. It must run in a synctest bubble.
func apply(ctx context.Context, b *Budget, minimum int64, holdsGrant bool) *applicant {
	a := new(applicant)
	go func() { a.grant, a.err = b.Admit(ctx, minimum, holdsGrant) }()
	synctest.Wait()
	return a
}

func (a *applicant) admitted() bool {
	synctest.Wait()
	return a.grant != nil
}

func checkUsed(t *testing.T, b *Budget, want int64) {
	t.Helper()
	if got := b.Used(); got != want {
		t.Fatalf("%d bytes are reserved, want %d", got, want)
	}
}

func TestPlanThatCanNeverFit(t *testing.T) {
	b := NewBudget(MB)
	if _, err := b.Admit(t.Context(), MB+1, false); !pgerr.Is(err, pgerr.OutOfMemory) {
		t.Fatalf("got %v, want 53200", err)
	}
	grant := admit(t, b, MB)
	checkUsed(t, b, MB)
	grant.Close()
	grant.Close()
	checkUsed(t, b, 0)
}

func TestAdmissionIsInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		running := admit(t, b, 600)
		large, small := apply(t.Context(), b, 950, false), apply(t.Context(), b, 100, false)
		if large.admitted() || small.admitted() {
			t.Fatal("the small plan fits, but must not overtake the large one")
		}
		running.Close()
		if !large.admitted() || small.admitted() {
			t.Fatal("the large plan should now be running, alone")
		}
		large.grant.Close()
		if !small.admitted() {
			t.Fatal("the small plan is still waiting")
		}
		checkUsed(t, b, 100)
	})
}

func TestHolderOfAGrantGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		portal := admit(t, b, 600)
		other, own := apply(t.Context(), b, 900, false), apply(t.Context(), b, 300, true)
		if !own.admitted() {
			t.Fatal("a session is queued behind a plan that waits for it")
		}
		portal.Close()
		own.grant.Close()
		if !other.admitted() {
			t.Fatal("the other plan is still waiting")
		}
	})
}

func TestCancellationWhileQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		admit(t, b, 600)
		ctx, cancel := context.WithCancelCause(t.Context())
		large, small := apply(ctx, b, 900, false), apply(t.Context(), b, 100, false)
		cause := errors.New("the client left")
		cancel(cause)
		if large.admitted() || !errors.Is(large.err, cause) {
			t.Fatalf("got %v, want the context's cause", large.err)
		}
		if !small.admitted() {
			t.Fatal("the plan behind the cancelled one is still waiting")
		}
		checkUsed(t, b, 700)
	})
}

func TestAdmissionRevokesOnlyTheCachesThatItMust(t *testing.T) {
	b := NewBudget(1000)
	running, revoked := admit(t, b, 100), 0
	for range 3 {
		var cache *Account
		cache = running.Cache(0, func() { revoked++; cache.Close() })
		if !cache.TryGrow(200) {
			t.Fatal("the cache was refused")
		}
	}
	for _, step := range []struct {
		minimum int64
		revoked int
	}{{300, 0}, {400, 1}, {900, 3}} {
		admit(t, b, step.minimum).Close()
		if revoked != step.revoked {
			t.Fatalf("after admitting %d bytes, %d caches are revoked, want %d", step.minimum, revoked, step.revoked)
		}
	}
	checkUsed(t, b, 100)
}

func TestOptionalMemoryLeavesRoom(t *testing.T) {
	b := NewBudget(1000)
	grant := admit(t, b, 100)
	cache, working := grant.Cache(0, func() {}), grant.Account(100)
	if !cache.TryGrow(10*cachePercent-100) || cache.TryGrow(1) {
		t.Fatal("a cache should stop exactly at its share")
	}
	if !working.TryGrow(100+10*(workingPercent-cachePercent)) || working.TryGrow(1) {
		t.Fatal("working memory should stop exactly at its share")
	}
	checkUsed(t, b, 10*workingPercent)
}

func TestOnlyTheMinimumGrowsWhileAPlanWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		grant := admit(t, b, 200)
		account, waiting := grant.Account(200), apply(t.Context(), b, 900, false)
		if !account.TryGrow(200) || account.TryGrow(1) {
			t.Fatal("the account should get its minimum and no more")
		}
		account.Close()
		grant.Close()
		if !waiting.admitted() {
			t.Fatal("the plan is still waiting")
		}
	})
}

func TestOverdraftStopsAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		account := admit(t, b, 100).Account(100)
		account.Overdraw(5000)
		waiting := apply(t.Context(), b, 1, false)
		if waiting.admitted() {
			t.Fatal("a plan was admitted over the limit")
		}
		account.Resize(50)
		if !waiting.admitted() || account.Peak() != 5000 {
			t.Fatalf("admitted: %t, with a peak of %d", waiting.admitted(), account.Peak())
		}
		checkUsed(t, b, 101)
	})
}

func TestMeterReservesInSteps(t *testing.T) {
	b := NewBudget(10 * MeterStep)
	meter := Meter{Account: admit(t, b, 0).Account(0)}
	for _, step := range []struct {
		size, steps int64
		fits        bool
	}{{1, 1, true}, {MeterStep, 1, true}, {3*MeterStep + 1, 4, true}, {10 * MeterStep, 4, false}, {0, 4, true}} {
		if meter.Fits(step.size) != step.fits {
			t.Fatalf("Fits(%d) is not %t", step.size, step.fits)
		}
		checkUsed(t, b, step.steps*MeterStep)
	}
	meter.Release()
	checkUsed(t, b, 0)
}

func TestConcurrentQueriesStayWithinTheLimit(t *testing.T) {
	b := NewBudget(1000)
	var queries sync.WaitGroup
	for seed := range uint64(16) {
		queries.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 200 {
				minimum := random.Int64N(600)
				grant, err := b.Admit(t.Context(), minimum, false)
				if err != nil {
					t.Error(err)
					return
				}
				working, cache := grant.Account(minimum), grant.Cache(0, func() {})
				for range 5 {
					working.TryGrow(random.Int64N(300))
					cache.TryGrow(random.Int64N(300))
					if used := b.Used(); used > b.Limit() {
						t.Errorf("%d bytes are reserved", used)
					}
				}
				working.Close()
				cache.Close()
				grant.Close()
			}
		})
	}
	queries.Wait()
	checkUsed(t, b, 0)
}

func TestOneSmallQueryJumpsAFullBudget(t *testing.T) {
	b := NewBudget(64 * MB)
	full := b.AdmitNow(64*MB, true)
	if full == nil || b.AdmitNow(MB, false) != nil {
		t.Fatal("it should admit just what fits")
	}
	for range 2 {
		large, first, second := b.AdmitNow(32*MB, true), b.AdmitNow(MB, true), b.AdmitNow(MB, true)
		if running, _ := b.Queries(); large != nil || first == nil || second != nil || running != 2 {
			t.Fatalf("got %v, %v and %v, with %d running", large, first, second, running)
		}
		first.Close()
	}
	full.Close()
	if b.Used() != 0 {
		t.Errorf("%d bytes are left", b.Used())
	}
}
