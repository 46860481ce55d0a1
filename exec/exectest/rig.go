// Package exectest runs operators on made-up rows, for their tests.
package exectest

import (
	"cmp"
	"os"
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

// Setup is what a query runs under. The zero value is a budget of 256 MB and the default fan-in.
type Setup struct {
	exec.Tuning
	Budget   int64
	Minimum  int64 // what the query is admitted with
	Quota    int64
	Compress bool
	Refuses  bool // whether the grant refuses all rows that can spill
}

// Spilling sends even a few rows through the disk, in many pieces.
var Spilling = Setup{Tuning: exec.Tuning{FanIn: 3, Sizes: exec.SmallSizes}, Refuses: true}

// Rig is an admitted query with a budget and a spill folder of its own.
type Rig struct {
	*exec.Scope
	Budget *memory.Budget

	spillDir string
}

// NewRig starts a query. When the test ends, it closes the query and checks that no memory or file is left.
func NewRig(tb testing.TB, setup Setup) *Rig {
	tb.Helper()
	r := &Rig{Budget: memory.NewBudget(cmp.Or(setup.Budget, 256*memory.MB)), spillDir: tb.TempDir()}
	dir, err := spillstore.OpenDir(r.spillDir, setup.Quota)
	if err != nil {
		tb.Fatal(err)
	}
	grant := r.Budget.Admit(setup.Minimum, r.Budget.Limit())
	if grant == nil {
		tb.Fatal("the minimum is more than the budget")
	}
	if setup.Refuses {
		grant.RefuseSpillable()
	}
	setup.FanIn = cmp.Or(setup.FanIn, 128)
	query := &exec.Query{
		Tuning: setup.Tuning, Env: &eval.Env{Settings: new(value.Settings)},
		Grant: grant, Share: r.Budget.Limit() / 2, Store: dir.NewStore(setup.Compress),
	}
	_, query.Benchmark = tb.(*testing.B)
	r.Scope = query.NewScope(tb.Context())
	tb.Cleanup(func() {
		r.Close()
		err := r.Store.Close()
		grant.Close()
		if err != nil || r.Budget.Used() != 0 || r.Spilled() {
			tb.Errorf("left behind: %d bytes of the budget; spill files: %t; error: %v", r.Budget.Used(), r.Spilled(), err)
		}
	})
	return r
}

// Spilled reports whether the query has anything on disk.
func (r *Rig) Spilled() bool {
	entries, err := os.ReadDir(r.spillDir)
	return err != nil || len(entries) > 0
}

// Run returns the rows of each of an operator's streams, which it reads at once.
func (r *Rig) Run(op exec.Operator) ([][]Row, error) {
	streams, err := r.Open(op)
	if err != nil {
		return nil, err
	}
	rows := make([][]Row, len(streams))
	for i, stream := range streams {
		streams[i] = func(exec.Emit) error {
			return stream(func(b *value.Batch) error {
				rows[i] = appendBatch(rows[i], b)
				return nil
			})
		}
	}
	return rows, r.Each(streams, func(stream exec.Stream) error { return stream(nil) })
}
