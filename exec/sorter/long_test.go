//go:build !serverless

package sorter

import (
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
)

func init() { stride = 1 }

func TestPathsTaken(t *testing.T) {
	const count = 60_000
	onDisk := func(passes func(int) bool) func(Stats) bool {
		return func(s Stats) bool { return s.SpilledRuns > 4 && s.Spilled.Stored > 0 && passes(s.MergePasses) }
	}
	for name, c := range map[string]struct {
		setup exectest.Setup
		holds func(Stats) bool
	}{
		"in memory": {exectest.Setup{}, func(s Stats) bool {
			return s.CachedRuns > 1 && s.SpilledRuns == 0 && s.Spilled.Bytes == 0 && s.MergePasses == 1
		}},
		"partly cached": {exectest.Setup{Budget: 3 * memory.MB}, func(s Stats) bool {
			return s.CachedRuns > 0 && s.SpilledRuns > 0 && s.MergePasses == 1
		}},
		"one pass":                  {exectest.Setup{Budget: 2 * memory.MB}, onDisk(func(n int) bool { return n == 1 })},
		"passes for want of memory": {exectest.Setup{Budget: 1}, onDisk(func(n int) bool { return n == 2 })},
		"passes for the fan-in": {
			exectest.Setup{Budget: 1, Tuning: exec.Tuning{FanIn: 2}}, onDisk(func(n int) bool { return n > 3 }),
		},
		"compressed": {exectest.Setup{Budget: 1, Compress: true}, func(s Stats) bool {
			return s.Spilled.Stored > 0 && s.Spilled.Stored < s.Spilled.Bytes/2
		}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, c.setup, Config{Writers: 1, Partitions: 1}, addresses.keys(2, count))
			stats := tr.run(t)
			if !c.holds(stats) || tr.Spilled() != (stats.SpilledRuns > 0) || stats.PeakMemory > tr.Budget.Limit() {
				t.Errorf("the figures are %+v, under a budget of %d", stats, tr.Budget.Limit())
			}
		})
	}
}
