package exec

import "math"

// Tuning is the settings of operators that spill.
type Tuning struct {
	FanIn           int // the most runs that a sort merges at once
	BackgroundMerge bool
	Sizes
}

// Sizes makes the pieces that operators cut their rows into smaller than memory requires. A field that is 0 has no effect.
type Sizes struct {
	BlockBytes    int // of each block of a Buffer
	FirstRunRows  int // of a sort's first run, and of a window's first page
	BroadcastRows int // of a join's hash table
}

// SmallSizes cuts even a table of a few dozen rows into many pieces.
var SmallSizes = Sizes{BlockBytes: 64, FirstRunRows: 3, BroadcastRows: 8}

// RunRows returns the most rows for a run or page that follows so many earlier rows. The limit grows slowly, so that a large
// table does not make millions of runs.
func (s Sizes) RunRows(earlier int) int {
	if s.FirstRunRows == 0 {
		return math.MaxInt
	}
	return s.FirstRunRows + earlier/16
}
