// Package rank sorts rows in an order that only a source knows, such as that of a collation which this host lacks.
//
// It is an external merge sort whose comparisons the source makes, many at a time: sent some values, it returns their dense ranks.
//
//  1. The input is cut into chunks. Each is ranked in one request, and stored as a sorted run.
//  2. A merge holds a window on each run. The windows are ranked together, and the rows that no unread row can come before are put
//     out: those up to the least of the windows' last rows.
//
// With runs (a c e | g) and (b f h | i), and windows up to the bars, the least last row is e. So a b c e go out, and f h wait.
package rank

import (
	"cmp"
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

const (
	// RequestBytes of rows are enough to outweigh a round trip.
	RequestBytes = 512 * memory.KB
	// Minimum is the memory for those rows, the request and its answer, and a block of each run in a merge.
	Minimum = 4 * RequestBytes
	fanIn   = 16
)

// Rank is the operator that adds a bigint to its input's columns: each row's dense rank by one of them, with NULLs last. It has one
// stream in and one out. It holds RequestBytes of rows, and spills the rest.
type Rank struct {
	Input  exec.Operator
	Types  []*value.Type
	Column int
	// Call is the call of source.Rank on that column.
	Call         *algebra.Expr
	RequestBytes int
}

func (op *Rank) Open(s *exec.Scope) ([]exec.Stream, error) {
	routine, _, _ := s.Env.Delegator.Prepare(op.Call)
	if routine == nil {
		return nil, pgerr.New(pgerr.SerializationFailure, "the source that was to sort this text no longer can").
			WithHint("Run the statement again.")
	}
	inputs, err := s.Open(op.Input)
	if err != nil {
		return nil, err
	}
	r := &ranker{Rank: op, scope: s, routine: routine}
	sorted := s.Go(func() error { return r.sort(inputs[0]) })
	return []exec.Stream{func(emit exec.Emit) error {
		if err := sorted.Wait(); err != nil {
			return err
		}
		return r.emit(emit)
	}}, nil
}

// record is a packed row, and a packed copy of the value that it is ranked by.
type record struct {
	key, row []byte
	rank     int64 // among the records of the last request that it was in
}

// recordOverhead covers a record, and its entries in a request.
const recordOverhead = 128

func (r *record) size() int { return len(r.key) + len(r.row) + recordOverhead }

// ranker is a running Rank.
type ranker struct {
	*Rank
	scope   *exec.Scope
	routine source.Routine
	chunk   []*record // the rows that are in no run
	runs    []*spillstore.Run
}

// sort leaves all the rows in the chunk if they fit, and otherwise in few enough runs for one merge.
func (r *ranker) sort(input exec.Stream) error {
	size := 0
	err := input(func(b *value.Batch) error {
		for row := range b.Rows {
			next := &record{key: value.AppendRow(nil, b.Columns[r.Column:r.Column+1], row), row: value.AppendRow(nil, b.Columns, row)}
			r.chunk = append(r.chunk, next)
			size += next.size()
			if size < r.RequestBytes {
				continue
			}
			if err := r.spillChunk(); err != nil {
				return err
			}
			size = 0
		}
		return nil
	})
	if err == nil && len(r.runs) > 0 {
		err = r.spillChunk()
	}
	for err == nil && len(r.runs) > fanIn {
		merged := r.runs[:fanIn]
		r.runs = r.runs[fanIn:]
		err = r.writeRun(func(put sink) error { return r.merge(merged, put) })
	}
	return err
}

// sink takes records in order. tied says that one has the same rank as the one before.
type sink func(next *record, tied bool) error

func (r *ranker) spillChunk() error {
	defer func() { r.chunk = nil }()
	return r.writeRun(r.putChunk)
}

func (r *ranker) putChunk(put sink) error {
	if err := r.ask(r.chunk); err != nil {
		return err
	}
	return putInOrder(r.chunk, nil, put)
}

func (r *ranker) writeRun(fill func(sink) error) error {
	writer := r.scope.Store.NewWriter(r.RequestBytes/fanIn, nil)
	if err := fill(func(next *record, _ bool) error { return writer.Add(next.key, next.row) }); err != nil {
		return err
	}
	run, err := writer.Close()
	r.runs = append(r.runs, run)
	return err
}

// putInOrder sorts records that have been ranked together with previous, which may be nil.
func putInOrder(records []*record, previous *record, put sink) error {
	slices.SortStableFunc(records, byRank)
	for _, next := range records {
		if err := put(next, previous != nil && previous.rank == next.rank); err != nil {
			return err
		}
		previous = next
	}
	return nil
}

func byRank(a, b *record) int { return cmp.Compare(a.rank, b.rank) }

// ask has the source rank some records. A value that several of them have is sent once.
func (r *ranker) ask(records []*record) error {
	if len(records) == 0 {
		return nil
	}
	values := []*value.Vector{value.NewVector(r.Types[r.Column], len(records))}
	positions := make(map[string]int32, len(records))
	var rows []int32
	for _, next := range records {
		if _, known := positions[string(next.key)]; !known {
			row := int32(len(rows))
			positions[string(next.key)] = row
			rows = append(rows, row)
			value.ReadRow(next.key, values, int(row))
		}
	}
	ranks := value.NewVector(value.Int8, len(rows))
	if err := r.routine.Compute(r.scope.Ctx, values, rows, ranks, new(value.Arena)); err != nil {
		return err
	}
	for _, next := range records {
		next.rank = ranks.Ints[positions[string(next.key)]]
	}
	return nil
}

// emit numbers the sorted rows.
func (r *ranker) emit(emit exec.Emit) error {
	out := value.NewUnpacker(append(slices.Clip(r.Types), value.Int8))
	rank := []*value.Vector{value.NewVector(value.Int8, 1)}
	var row []byte
	put := func(next *record, tied bool) error {
		if out.Full() {
			if err := emit(out.Trimmed()); err != nil {
				return err
			}
			out.Reset()
		}
		if !tied {
			rank[0].Ints[0]++
		}
		row = value.AppendRow(memory.Append(memory.Reuse(row), next.row), rank, 0)
		out.Add(row)
		return nil
	}
	var err error
	if len(r.runs) == 0 {
		err = r.putChunk(put)
	} else {
		err = r.merge(r.runs, put)
	}
	if err != nil || out.Batch.Rows == 0 {
		return err
	}
	return emit(out.Trimmed())
}
