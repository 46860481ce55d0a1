package engine

import (
	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/spillstore"
)

// limits says which of a statement's rows may stay in memory, and what size of pieces they are cut into.
type limits struct {
	tuning          exec.Tuning
	refuseSpillable bool
	logBudget       *memory.Budget // for temporary tables and cursors' kept rows
	logBlockSize    int64
	storedBlockRows int // 0 leaves it to the size of the rows
}

// limits carries out pgsmj.force_spill: memory is refused, and the pieces are so small that a few dozen rows make many
// blocks, many runs and several merge passes.
func (e *Engine) limits(o *Options) limits {
	if !o.ForceSpill {
		return limits{tuning: o.Tuning, logBudget: e.budget, logBlockSize: spillstore.LogBlockSize}
	}
	return limits{
		tuning:          exec.Tuning{FanIn: min(o.FanIn, 3), BackgroundMerge: o.BackgroundMerge, Sizes: exec.SmallSizes},
		refuseSpillable: true,
		logBudget:       memory.NewBudget(0),
		logBlockSize:    1,
		storedBlockRows: 3,
	}
}
