package memory

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
)

func admit(t *testing.T, b *Budget, minimum int64) *Grant {
	t.Helper()
	grant := b.Admit(minimum, b.Limit())
	if grant == nil {
		t.Fatal("it was not admitted")
	}
	return grant
}

func checkUsed(t *testing.T, b *Budget, want int64) {
	t.Helper()
	if got := b.Used(); got != want {
		t.Fatalf("%d bytes are reserved, want %d", got, want)
	}
}

func TestAdmissionStopsAtTheCeiling(t *testing.T) {
	b := NewBudget(MB)
	grant := admit(t, b, 600)
	if b.Admit(401, 1000) != nil {
		t.Fatal("a plan was admitted over the ceiling")
	}
	grant.Close()
	grant.Close()
	checkUsed(t, b, 0)
}

func TestOnlyTheCachesThatMustAreRevoked(t *testing.T) {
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
		b.RevokeCaches(func() bool { return b.Used()+step.minimum <= b.Limit() })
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
	b := NewBudget(1000)
	account := admit(t, b, 200).Account(200)
	b.SetWanted(true)
	if !account.TryGrow(200) || account.TryGrow(1) {
		t.Fatal("the account should get its minimum and no more")
	}
}

func TestOverdraftStopsAdmission(t *testing.T) {
	b := NewBudget(1000)
	account := admit(t, b, 100).Account(100)
	account.Overdraw(5000)
	if b.Admit(1, b.Limit()) != nil {
		t.Fatal("a plan was admitted over the limit")
	}
	account.Resize(50)
	admit(t, b, 1)
	checkUsed(t, b, 101)
	if account.Peak() != 5000 {
		t.Errorf("the peak is %d", account.Peak())
	}
}

func TestMeterReservesInSteps(t *testing.T) {
	b := NewBudget(10 * MeterStep)
	meter := Meter{Account: admit(t, b, 0).Account(0)}
	for _, step := range []struct {
		size, reserved int64
		fits           bool
	}{
		{1, KB, true}, {5 * KB, 8 * KB, true}, {MeterStep, MeterStep, true}, {3*MeterStep + 1, 4 * MeterStep, true},
		{10 * MeterStep, 4 * MeterStep, false}, {0, 4 * MeterStep, true},
	} {
		if meter.Fits(step.size) != step.fits {
			t.Fatalf("Fits(%d) is not %t", step.size, step.fits)
		}
		checkUsed(t, b, step.reserved)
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
				grant := b.Admit(minimum, b.Limit())
				if grant == nil {
					continue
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

func TestCreditFailsOnlyOnceTheBudgetIsSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, failed := NewBudget(1000), false
		grant := admit(t, b, 500)
		grant.OnCredit(300, func() { failed = true })
		var cache *Account
		cache = b.Cache(func() { cache.Close() })
		cache.TryGrow(250)
		var accounts []*Account
		for _, want := range []int64{750, 750, 750, 850, 950, 800, 900, 1000, 1100} {
			if failed {
				t.Fatalf("it failed with %d bytes in use", b.Used())
			}
			accounts = append(accounts, grant.Account(100))
			accounts[len(accounts)-1].TryGrow(100)
			synctest.Wait()
			checkUsed(t, b, want)
		}
		for _, account := range accounts {
			account.Close()
		}
		grant.Close()
		if !failed || b.Used() != 0 {
			t.Errorf("failed: %t, leaving %d bytes", failed, b.Used())
		}
	})
}

func TestAShareComesBeforeCachesAndTheQueue(t *testing.T) {
	b := NewBudget(1000)
	var cache *Account
	cache = b.Cache(func() { cache.Close() })
	cache.TryGrow(800)
	grant := admit(t, b, 50)
	grant.SetShare(300)
	b.SetWanted(true)
	if account := grant.Account(0); !account.TryGrow(300) || account.TryGrow(1) {
		t.Fatal("it should get just its share")
	}
	checkUsed(t, b, 350)
}
