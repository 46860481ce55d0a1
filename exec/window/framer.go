// Package window computes window functions over sorted input.
//
// A Ranker streams. A Framer, which computes everything else, records its input on tapes until it has whole partitions:
// one large one, or a batch of small ones. Then it goes through their rows in order, moving each frame along and asking
// each function for its result. Every frame and function has a tape with just the columns that it reads, and tapes
// spill, so a partition may have any size. Rows are known by their position in the stream.
package window

import (
	"slices"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/exec/aggregate"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Call is a window function, or an aggregate over a frame.
type Call struct {
	Name   string
	Fold   *aggregate.Fold // nil for a window function
	Result *value.Type
	// Args are columns of the input. If Filtered, the last is the condition that rows must meet.
	Args     []int
	Filtered bool
	Frame    Frame
}

// Framer computes calls that look at other rows of the partition. Its output is the Kept columns, then one per call.
type Framer struct {
	Input exec.Operator
	Types []*value.Type // the input's
	Keys
	Kept  []int
	Calls []Call
}

// Minimum returns the least memory that each stream works in.
func (op *Framer) Minimum() int64 {
	minimum := storageFloor + tapeMinimum(1)
	frames := map[Frame]bool{}
	for _, call := range op.Calls {
		minimum += tapeMinimum(aggregateReaders) + int64(call.sliders())*tapeMinimum(1)
		frames[call.Frame] = true
	}
	return minimum + int64(len(frames))*tapeMinimum(frameReaders)
}

func (op *Framer) Open(s *exec.Scope) ([]exec.Stream, error) {
	streams, err := s.Open(op.Input)
	var peak, spilled atomic.Int64
	for i, input := range streams {
		streams[i] = func(emit exec.Emit) error {
			w := &framer{Framer: op, storage: newStorage(s), states: s.Grant.Account(0), emit: emit}
			defer func() {
				s.Profile.Note(op, exec.Facts{
					exec.Size("Memory", peak.Add(w.storage.meter.Account.Peak())), exec.Size("Disk", spilled.Add(w.storage.shelf.Stored)),
				})
				w.storage.meter.Account.Close()
				w.states.Close()
			}()
			return w.run(input)
		}
	}
	return streams, err
}

// framer is a Framer's state in one stream.
type framer struct {
	*Framer
	storage *storage
	emit    exec.Emit

	recordings []recording
	tapes      []*tape
	kept       *tape
	frames     []*frame
	specs      []Frame // of frames
	functions  []function
	folders    []*folder
	states     *memory.Account // what the folders hold, which cannot spill

	boundaries *boundaries
	groups     *value.Vector // the number of each row's group of peers; nil if no frame asks
	group      int64
	ends       []int64 // of the partitions on the tapes
	at         place   // the next row to emit

	passed, results, out *value.Batch
	arena                value.Arena
}

// recording is a tape of some of the input's columns.
type recording struct {
	tape    *tape
	columns []int
	vectors []*value.Vector
}

func (w *framer) run(input exec.Stream) error {
	w.kept = w.record(w.Kept, 1)
	var resultTypes []*value.Type
	for _, call := range w.Calls {
		f, err := w.newFunction(call)
		if err != nil {
			return err
		}
		w.functions, resultTypes = append(w.functions, f), append(resultTypes, call.Result)
	}
	w.passed, w.results = value.NewBatch(w.kept.types), value.NewBatch(resultTypes)
	w.out = &value.Batch{Columns: slices.Concat(w.passed.Columns, w.results.Columns)}
	keys := w.Keys
	if w.groups == nil {
		keys.Order = nil
	}
	w.boundaries = newBoundaries(keys)

	if err := input(w.add); err != nil {
		return err
	}
	w.ends = append(w.ends, w.kept.end)
	return w.flush()
}

// groupColumn returns the number that stands for groups among the input's columns.
func (w *framer) groupColumn() int {
	if w.groups == nil {
		w.groups = value.NewVector(value.Int8, value.BatchRows)
	}
	return len(w.Types)
}

func (w *framer) newTape(types []*value.Type, readers int) *tape {
	t := &tape{storage: w.storage, types: types, recent: make([]*page, 0, readers)}
	w.tapes = append(w.tapes, t)
	return t
}

// record returns a tape that will get the given columns of every row.
func (w *framer) record(columns []int, readers int) *tape {
	types := make([]*value.Type, len(columns))
	for i, column := range columns {
		types[i] = value.Int8
		if column < len(w.Types) {
			types[i] = w.Types[column]
		}
	}
	t := w.newTape(types, readers)
	w.recordings = append(w.recordings, recording{t, columns, make([]*value.Vector, len(columns))})
	return t
}

// frame returns the state of a frame, which calls share.
func (w *framer) frame(spec Frame) *frame {
	at := slices.Index(w.specs, spec)
	if at < 0 {
		at = len(w.specs)
		w.specs, w.frames = append(w.specs, spec), append(w.frames, w.newFrame(spec))
	}
	return w.frames[at]
}

// add records a batch, and emits the partitions that it completes.
func (w *framer) add(b *value.Batch) error {
	complete := 0 // rows of b
	for row, begins := range w.boundaries.of(b) {
		if position := w.kept.end + int64(row); begins == newPartition && position > 0 {
			w.ends, complete = append(w.ends, position), row
		}
		if w.groups != nil {
			w.group += value.Truth(begins != noBoundary)
			w.groups.Ints[row] = w.group
		}
	}
	if len(w.ends) > 0 {
		if err := w.recordRows(b, 0, complete); err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.recordRows(b, complete, b.Rows)
}

func (w *framer) recordRows(b *value.Batch, from, to int) error {
	for _, r := range w.recordings {
		for i, column := range r.columns {
			r.vectors[i] = w.groups
			if column < len(b.Columns) {
				r.vectors[i] = b.Columns[column]
			}
		}
		for row := from; row < to; row++ {
			if err := r.tape.add(r.vectors, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush emits what is on the tapes, and clears them.
func (w *framer) flush() error {
	ends := w.ends
	for w.at.row < w.kept.end {
		first := w.at.row
		if err := w.kept.view(span{first, w.kept.end}, w.passed); err != nil {
			return err
		}
		w.results.Resize(w.passed.Rows)
		w.arena.Reset()
		rows := 0
		for size := 0; rows < w.passed.Rows && size < value.BatchBytes; rows++ {
			if w.at.row == w.at.partition.to {
				if err := w.enter(span{w.at.row, ends[0]}); err != nil {
					return err
				}
				ends = ends[1:]
			}
			added, err := w.compute(rows)
			if err != nil {
				return err
			}
			size += added
			w.at.row++
		}
		if err := w.emitRows(rows); err != nil {
			return err
		}
	}
	for _, t := range w.tapes {
		t.clear()
	}
	w.ends = w.ends[:0]
	return nil
}

func (w *framer) enter(partition span) error {
	w.at.partition = partition
	for _, f := range w.frames {
		if err := f.enter(partition); err != nil {
			return err
		}
	}
	return nil
}

// compute puts the current row's results in a row of the output, and returns how many bytes they point to.
func (w *framer) compute(row int) (size int, err error) {
	for _, f := range w.frames {
		if err := f.moveTo(&w.at); err != nil {
			return 0, err
		}
	}
	for i, f := range w.functions {
		result, err := f(&w.at)
		if err != nil {
			return 0, err
		}
		if len(result.Bytes) > 0 {
			result.Bytes = w.arena.Copy(result.Bytes)
		}
		size += result.Size()
		w.results.Columns[i].Set(row, result)
	}
	return size, nil
}

func (w *framer) emitRows(rows int) error {
	if err := w.storage.scope.Err(); err != nil {
		return err
	}
	var held int64
	for _, f := range w.folders {
		held += f.Size()
	}
	w.states.Resize(held)
	w.out.Resize(rows)
	return w.emit(w.out)
}
