package sorter

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

var errInterrupted = errors.New("interrupted")

// compete reports whether revoking makes room for a query that needs all the budget but spare.
func (tr *trial) compete(spare int64) bool {
	fits := func() bool { return tr.Budget.Used() <= spare }
	tr.Budget.RevokeCaches(fits)
	return fits()
}

func TestRevocationDuringTheMerge(t *testing.T) {
	tr := newTrial(t, exectest.Setup{Budget: 32 * memory.MB}, Config{Writers: 1, Partitions: 2}, addresses.keys(4, 120_000))
	if err := tr.write(nothing); err != nil {
		t.Fatal(err)
	}
	const spare = 2 * memory.MB
	if tr.Spilled() || tr.Budget.Used() < 2*spare {
		t.Fatalf("the runs should be in memory, but it holds %d bytes", tr.Budget.Used())
	}
	tr.check(t, func(count int) {
		if count == 1000 && !tr.compete(spare) {
			t.Errorf("the sort still holds %d bytes", tr.Budget.Used())
		}
	})
	if stats := tr.sorter.Stats(); stats.SpilledRuns == 0 || stats.Spilled.Bytes == 0 {
		t.Errorf("the figures are %+v", stats)
	}
}

func TestRevocationAtAnyMoment(t *testing.T) {
	// Under the quota a revocation fails part of the way, which the sort must survive.
	for _, quota := range []int64{0, 200 * memory.KB} {
		setup := exectest.Setup{Budget: 16 * memory.MB, Quota: quota}
		tr := newTrial(t, setup, Config{Writers: 2, Partitions: 2}, addresses.keys(5, 60_000))
		var rivals []exec.Task
		rival := func(i int) {
			if i%10_000 == 0 {
				rivals = append(rivals, tr.Go(func() error { tr.compete(0); return nil }))
			}
			if i == 55_000 {
				for _, task := range rivals {
					_ = task.Wait() // The scope's error reaches the sort too.
				}
			}
		}
		whileWriting := rival
		if quota > 0 {
			whileWriting = nothing // A waiting query makes the sort itself spill, and so fail.
		}
		if err := tr.write(whileWriting); err != nil {
			t.Fatal(err)
		}
		tr.check(t, rival)
		if !tr.Spilled() {
			t.Errorf("quota %d: nothing was revoked", quota)
		}
	}
}

func TestBackgroundMerge(t *testing.T) {
	for _, background := range []bool{false, true} {
		setup := exectest.Spilling
		setup.BackgroundMerge = background
		synctest.Test(t, func(t *testing.T) {
			tr := newTrial(t, setup, Config{Writers: 1, Partitions: 1}, randomWords.keys(6, 200))
			err := tr.write(func(i int) {
				if i == len(tr.keys)-1 {
					synctest.Wait()
					if stats := tr.sorter.Stats(); (stats.MergePasses > 1) != background {
						t.Errorf("background=%t: before the input ends, the figures are %+v", background, stats)
					}
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			tr.check(t, nothing)
		})
	}
}

// Every stage but the writers' compares keys, so counting comparisons reaches each of them.
func TestCancellationAtAnyStage(t *testing.T) {
	keys := randomWords.keys(7, 30_000)
	for _, background := range []bool{false, true} {
		setup := exectest.Setup{Budget: 1, Tuning: exec.Tuning{FanIn: 2, BackgroundMerge: background}}
		for at := int64(1); at < 400_000; at += 39_000 * int64(stride) {
			t.Run(fmt.Sprintf("background=%t/comparison %d", background, at), func(t *testing.T) {
				var tr *trial
				var comparisons atomic.Int64
				tr = newTrial(t, setup, Config{Writers: 2, Partitions: 2, Compare: func(a, b []byte) int {
					if comparisons.Add(1) == at {
						tr.Fail(errInterrupted)
					}
					return bytes.Compare(a, b)
				}}, keys)
				if err := tr.write(nothing); !errors.Is(err, errInterrupted) {
					t.Errorf("got %v after %d comparisons", err, comparisons.Load())
				}
			})
		}
	}
}

func TestPanicInAStageStopsOnlyTheQuery(t *testing.T) {
	config := Config{Writers: 2, Partitions: 1, Compare: func(_, _ []byte) int { panic("a bug") }}
	err := newTrial(t, exectest.Setup{Budget: 1}, config, randomWords.keys(8, 30_000)).write(nothing)
	if !pgerr.Is(err, pgerr.InternalError) {
		t.Errorf("got %v, want XX000", err)
	}
}

func TestFullDiskStopsTheSort(t *testing.T) {
	// The runs take about 500 kB, so the larger quotas run out while they are merged.
	for _, quota := range []int64{1, 200 * memory.KB, 700 * memory.KB, memory.MB} {
		setup := exectest.Setup{Budget: 1, Quota: quota, Tuning: exec.Tuning{FanIn: 2, BackgroundMerge: quota < memory.MB}}
		err := newTrial(t, setup, Config{Writers: 2, Partitions: 1}, randomWords.keys(9, 30_000)).write(nothing)
		if !pgerr.Is(err, pgerr.DiskFull) {
			t.Errorf("quota %d: got %v, want 53100", quota, err)
		}
	}
}
