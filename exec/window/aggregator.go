package window

import (
	"cmp"
	"slices"

	"pgsmj/exec/aggregate"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// An aggregate's result for a row comes by the first of these ways that applies:
//
//	the frame is the last row's            its result again
//	the frame has only grown at its end    fold in the new rows
//	the frame is small, shares no row with the last, or its results do not combine
//	                                       fold all its rows afresh
//	otherwise                              combine what a slider gives for each part of the frame
//
// Nothing is ever subtracted, so a row that has left the frame leaves no trace: not its scale, nor a rounding error.
const (
	// smallFrame is about where a slider becomes faster than folding afresh.
	smallFrame = 32
	// smallFloatFrame is larger, since only folding afresh rounds as PostgreSQL does.
	smallFloatFrame = 1024
	// aggregateReaders is how many places an aggregate's arguments are read at: the current row, and two for each slider.
	aggregateReaders = 5
)

// onlyGroup sends every row of a batch to an accumulator's first group.
var onlyGroup [value.BatchRows]int32

// folder is an accumulator with one group.
type folder struct {
	aggregate.Accumulator
	out []*value.Vector // one vector of one row
}

func (w *framer) newFolder(start func() aggregate.Accumulator, result *value.Type) *folder {
	f := &folder{Accumulator: start(), out: []*value.Vector{value.NewVector(result, 1)}}
	f.Resize(1)
	w.folders = append(w.folders, f)
	return f
}

func (f *folder) restart() {
	f.Resize(0)
	f.Resize(1)
}

// finish puts the result so far in out.
func (f *folder) finish() error { return f.Results(0, f.out[0]) }

// addResult folds in another's result so far.
func (f *folder) addResult(other *folder) error {
	if err := other.finish(); err != nil {
		return err
	}
	return f.Add(onlyGroup[:1], other.out)
}

// aggregator computes one aggregate over one frame.
type aggregator struct {
	frame *frame
	last  [3]span // the frame that answer is for

	args         *tape // the last column is the condition, if filtered
	filtered     bool
	rows, passed *value.Batch
	selection    []int32

	direct *folder
	folded span // the rows in direct, if they are consecutive

	small         int64
	before, after *slider // nil if they are never needed
	combined      *folder

	answer *folder
}

// sliders returns how many sliders a call may need.
func (c Call) sliders() int {
	switch {
	case c.Fold == nil || c.Fold.Combine == nil:
		return 0
	case c.Frame.Exclude != algebra.ExcludeNothing:
		return 2
	case c.Frame.Start == algebra.Unbounded:
		return 0
	}
	return 1
}

func (w *framer) newAggregator(call Call) *aggregator {
	fold := call.Fold
	a := &aggregator{
		frame: w.frame(call.Frame), args: w.record(call.Args, aggregateReaders), filtered: call.Filtered,
		direct: w.newFolder(fold.Start, fold.Result), small: smallFrame,
	}
	a.rows, a.passed = value.NewBatch(a.args.types), value.NewBatch(a.args.types)
	if fold.Result.Layout == value.FloatLayout {
		a.small = smallFloatFrame
	}
	if call.sliders() > 0 {
		a.before, a.combined = w.newSlider(a, fold), w.newFolder(fold.Combine, fold.Result)
	}
	if call.sliders() > 1 {
		a.after = w.newSlider(a, fold)
	}
	return a
}

func (a *aggregator) result(*place) (value.Datum, error) {
	if parts := &a.frame.parts; a.answer == nil || *parts != a.last {
		if err := a.update(parts); err != nil {
			return null, err
		}
		if err := a.answer.finish(); err != nil {
			return null, err
		}
		a.last = *parts
	}
	return a.answer.out[0].Datum(0), nil
}

// update makes answer a folder that has seen the frame.
func (a *aggregator) update(parts *[3]span) error {
	first, size := parts[0], a.frame.size()
	consecutive := first.size() == size
	switch {
	case consecutive && first.from == a.folded.from:
		grown := span{a.folded.to, first.to}
		a.answer, a.folded = a.direct, first
		return a.fold(a.direct, grown)
	case size <= a.small || first.from >= max(a.last[0].to, a.last[2].to) || a.before == nil:
		a.answer, a.folded = a.direct, first
		if !consecutive {
			a.folded.from = -1
		}
		a.direct.restart()
		return cmp.Or(a.fold(a.direct, first), a.fold(a.direct, parts[1]), a.fold(a.direct, parts[2]))
	}
	a.answer, a.folded.from = a.combined, -1
	a.combined.restart()
	if err := a.before.addTo(a.combined, first); err != nil || consecutive {
		return err
	}
	a.direct.restart()
	return cmp.Or(a.fold(a.direct, parts[1]), a.combined.addResult(a.direct), a.after.addTo(a.combined, parts[2]))
}

// fold adds those of some rows that pass the filter.
func (a *aggregator) fold(into *folder, rows span) error {
	for ; rows.size() > 0; rows.from += int64(a.rows.Rows) {
		if err := a.args.view(rows, a.rows); err != nil {
			return err
		}
		count, args := a.rows.Rows, a.rows.Columns
		if a.filtered {
			count, args = a.filter()
		}
		if err := into.Add(onlyGroup[:count], args); err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregator) filter() (count int, args []*value.Vector) {
	last := len(a.rows.Columns) - 1
	condition := a.rows.Columns[last]
	a.selection = slices.Grow(a.selection[:0], a.rows.Rows)
	for row, holds := range condition.Ints {
		if holds != 0 && !condition.Nulls[row] {
			a.selection = append(a.selection, int32(row))
		}
	}
	a.passed.Gather(a.rows, a.selection)
	return a.passed.Rows, a.passed.Columns[:last]
}
