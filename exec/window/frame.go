package window

import (
	"cmp"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Frame is a frame with the input's columns that hold its offsets, which are read once for each partition.
type Frame struct {
	algebra.Frame
	StartOffset, EndOffset int
}

// CheckOffset returns the error for an offset that no frame can have. A negative one under RANGE is an error only once
// two values are compared by it.
func CheckOffset(unit algebra.FrameUnit, offset value.Datum, isEnd bool) error {
	which := "starting"
	if isEnd {
		which = "ending"
	}
	switch {
	case offset.Null:
		return pgerr.New(pgerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	case unit != algebra.Range && offset.Int < 0:
		return pgerr.New(pgerr.InvalidFrameOffset, "frame %s offset must not be negative", which)
	}
	return nil
}

// frameReaders is how many places a frame's tape is read at: the current row, the two edges, and the end of the peers.
const frameReaders = 4

// frame follows one Frame down a stream.
type frame struct {
	algebra.Frame
	start, end         edge
	firstPeer, peerEnd edge // for an exclusion

	// The tape has the columns that the edges read: the group's number, the sort key, and the offsets.
	tape       *tape
	group, key int
	order      value.KeyField
	distance   distance

	// parts is the current row's frame: what precedes the exclusion, the row itself if only its ties are excluded, and
	// what follows. Without an exclusion it is all in the first. From row to row, no end of a part moves back.
	parts [3]span
}

// edge is the position where a frame starts, or before which it ends. It only moves forward.
type edge struct {
	unit     algebra.FrameUnit
	bound    algebra.Bound
	isEnd    bool
	column   int // of the offset, on the tape
	offset   value.Datum
	position int64
}

func (w *framer) newFrame(spec Frame) *frame {
	f := &frame{
		Frame:     spec.Frame,
		start:     edge{unit: spec.Unit, bound: spec.Start},
		end:       edge{unit: spec.Unit, bound: spec.End, isEnd: true},
		firstPeer: edge{unit: algebra.Groups, bound: algebra.CurrentRow},
		peerEnd:   edge{unit: algebra.Groups, bound: algebra.CurrentRow, isEnd: true},
	}
	var columns []int
	include := func(column int) int {
		columns = append(columns, column)
		return len(columns) - 1
	}
	if spec.Unit != algebra.Rows && (spec.Start != algebra.Unbounded || spec.End != algebra.Unbounded) ||
		spec.Exclude >= algebra.ExcludeGroup {
		f.group = include(w.groupColumn())
	}
	if spec.Unit == algebra.Range && spec.Offsets() > 0 {
		f.order = w.Order[0]
		f.key, f.distance = include(f.order.Column), distanceFor(w.Types[f.order.Column], w.storage.scope.Env.Settings)
	}
	if spec.Start.HasOffset() {
		f.start.column = include(spec.StartOffset)
	}
	if spec.End.HasOffset() {
		f.end.column = include(spec.EndOffset)
	}
	if len(columns) > 0 {
		f.tape = w.record(columns, frameReaders)
	}
	return f
}

// enter begins a partition.
func (f *frame) enter(partition span) error {
	for _, e := range [...]*edge{&f.start, &f.end, &f.firstPeer, &f.peerEnd} {
		e.position = partition.from
		if !e.bound.HasOffset() {
			continue
		}
		columns, row, err := f.tape.at(partition.from)
		if err != nil {
			return err
		}
		e.offset = columns[e.column].Datum(row)
		if err := CheckOffset(e.unit, e.offset, e.isEnd); err != nil {
			return err
		}
	}
	return nil
}

// moveTo sets parts for the next row.
func (f *frame) moveTo(at *place) error {
	if err := cmp.Or(f.move(&f.start, at), f.move(&f.end, at)); err != nil {
		return err
	}
	from, to := f.start.position, max(f.start.position, f.end.position)
	if f.Exclude == algebra.ExcludeNothing {
		f.parts[0] = span{from, to}
		return nil
	}
	within := func(s span) span { return span{min(max(s.from, from), to), min(max(s.to, from), to)} }
	itself := within(span{at.row, at.row + 1})
	excluded := itself
	if f.Exclude != algebra.ExcludeCurrentRow {
		if err := cmp.Or(f.move(&f.firstPeer, at), f.move(&f.peerEnd, at)); err != nil {
			return err
		}
		excluded = within(span{f.firstPeer.position, f.peerEnd.position})
	}
	f.parts[0], f.parts[2] = (span{from, excluded.from}), (span{excluded.to, to})
	if f.Exclude == algebra.ExcludeTies {
		f.parts[1] = itself
	}
	return nil
}

func (f *frame) size() int64 { return f.parts[0].size() + f.parts[1].size() + f.parts[2].size() }

// nth returns the position of the frame's row with an index from 0, if it has one.
func (f *frame) nth(index int64) (position int64, found bool) {
	for _, part := range f.parts {
		if index >= 0 && index < part.size() {
			return part.from + index, true
		}
		index -= part.size()
	}
	return 0, false
}

func (f *frame) move(e *edge, at *place) error {
	switch {
	case e.bound == algebra.Unbounded:
		if e.isEnd {
			e.position = at.partition.to
		}
		return nil
	case e.unit == algebra.Rows:
		e.position = min(max(at.row+e.steps(at)+value.Truth(e.isEnd), at.partition.from), at.partition.to)
		return nil
	}
	columns, row, err := f.tape.at(at.row)
	if err != nil {
		return err
	}
	if e.unit == algebra.Range && e.bound.HasOffset() {
		return f.moveByKey(e, at, columns[f.key].Datum(row))
	}
	stop := columns[f.group].Ints[row] + e.steps(at) + value.Truth(e.isEnd)
	for ; e.position < at.partition.to; e.position++ {
		columns, row, err = f.tape.at(e.position)
		if err != nil || columns[f.group].Ints[row] >= stop {
			break
		}
	}
	return err
}

// steps returns how many rows or groups ahead an edge is. It stops at the partition's size, so that sums cannot overflow.
func (e *edge) steps(at *place) int64 {
	steps := min(e.offset.Int, at.partition.size())
	if e.bound == algebra.Preceding {
		return -steps
	}
	return steps
}

// moveByKey passes the rows that sort before the key at the edge's offset, and for an end those that sort with it too.
func (f *frame) moveByKey(e *edge, at *place, current value.Datum) error {
	for ; e.position < at.partition.to; e.position++ {
		columns, row, err := f.tape.at(e.position)
		if err != nil {
			return err
		}
		var order int
		if key := columns[f.key].Datum(row); key.Null || current.Null {
			order = int(value.Truth(key.Null) - value.Truth(current.Null))
			if f.order.NullsFirst {
				order = -order
			}
		} else {
			below := (e.bound == algebra.Preceding) != f.order.Descending
			order, err = f.distance(key, current, e.offset, below)
			if f.order.Descending {
				order = -order
			}
		}
		if err != nil || order > 0 || order == 0 && !e.isEnd {
			return err
		}
	}
	return nil
}
