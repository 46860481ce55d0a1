//go:build !serverless

package aggregate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/exec/sorter"
)

func init() { stride = 1 }

func TestOnlyManyGroupsOverflow(t *testing.T) {
	least := 2*StreamMinimum + sorter.Config{Writers: 2, Partitions: 2}.Minimum()
	ordinary := slices.DeleteFunc(slices.Clone(testCalls), func(c testCall) bool { return c.distinct })
	for name, c := range map[string]struct {
		spread int
		calls  []testCall
		spills bool
	}{
		"few groups":           {20, ordinary, false},
		"many groups":          {8000, ordinary, true},
		"many distinct values": {20, testCalls, true},
		"many of both":         {8000, testCalls, true},
	} {
		t.Run(name, func(t *testing.T) {
			op, want := example(t, makeRows(rand.New(rand.NewPCG(1, 0)), 30_000, c.spread), 2, 2, c.calls)
			op.Partitions = 2
			rig := exectest.NewRig(t, exectest.Setup{Budget: least, Minimum: least})
			check(t, rig, op, want)
			if rig.Spilled() != c.spills {
				t.Errorf("spilled: %t", rig.Spilled())
			}
		})
	}
}
