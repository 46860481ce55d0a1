package join

import (
	"bytes"
	"slices"
	"sort"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// Range is the sort-based join on inequalities: bands, overlaps and "the latest row before". It has up to two bounds,
//
//	Lower   buffered.low ≤ streamed.high      the buffered input, one stream, is sorted by low
//	Upper   streamed.low ≤ buffered.high      each streamed partition is sorted by low
//
// and for a point in an interval, one input's low and high are the same column. The buffered rows go to a buffer that spills, and
// each of its blocks is noted as a zone: its least low and its greatest high. A streamed batch reads only the zones that reach it,
// and there each buffered row finds its span of the batch by binary search:
//
//	streamed batch     20  24  31  38
//	zone [2, 17]       ended before this batch, and so before all later ones
//	zone [15, 33]      read: [15, 22] meets 20, and [23, 33] meets 24 and 31
//	zone [40, 55]      not begun, nor are those after it
//
// Equalities come first in all four keys, so that they narrow the search too. The keys only find candidates: Residual has all
// the conditions.
type Range struct {
	Spec
	Lower, Upper Bound
	// StreamedFirst opens that input first, because it collects keys that the other waits for.
	StreamedFirst bool
}

// Bound says that a key of one input comes no later than a key of the other. With empty keys it always holds.
type Bound struct {
	Streamed, Buffered value.Key
	Strict             bool // equal keys fail it too
	// The columns in which a NULL fails it.
	StreamedNotNull, BufferedNotNull []int
}

// holds returns the test of the bound on encoded keys.
func (b Bound) holds() func(earlier, later []byte) bool {
	compare, most := comparator(b.Streamed), int(-value.Truth(b.Strict))
	return func(earlier, later []byte) bool { return compare(earlier, later) <= most }
}

func comparator(key value.Key) func(a, b []byte) int {
	if compare := key.Comparator(); compare != nil {
		return compare
	}
	return bytes.Compare
}

// zone sums up the rows of a block that could match.
type zone struct {
	block     int
	base      int    // the number of its first row
	low, high []byte // empty if there is no bound
}

const (
	zoneSize = 64
	// longestBound keeps the zones much smaller than their blocks. One with a longer key is read more often instead.
	longestBound = 512
)

// Open implements exec.Operator.
func (op *Range) Open(s *exec.Scope) ([]exec.Stream, error) {
	streams, buffered, err := op.openInOrder(s)
	if err != nil {
		return nil, err
	}
	buffer := exec.NewBuffer(s)
	report(s, op, buffer)
	var rows int64
	var zones []zone
	index := newBufferedRows(s, buffer, op.Buffered.Columns)
	filled := s.Go(func() (err error) {
		rows, err = buffer.Fill(buffered[0])
		if err == nil {
			zones, err = op.findZones(index)
		}
		return err
	})
	for i, stream := range streams {
		inner := newBufferedRows(s, buffer, op.Buffered.Columns)
		streams[i] = func(emit exec.Emit) error {
			if err := filled.Wait(); err != nil {
				return err
			}
			m, err := newMatcher(s, &op.Spec, emit)
			if err != nil {
				return err
			}
			inner.start(m, rows)
			if err := stream(op.newSweep(m, inner, zones).join); err != nil {
				return err
			}
			m.streamed.batch = nil
			return inner.finish(m)
		}
	}
	return streams, nil
}

func (op *Range) openInOrder(s *exec.Scope) (streamed, buffered []exec.Stream, err error) {
	if !op.StreamedFirst {
		return op.openInputs(s)
	}
	swapped := Spec{Streamed: op.Buffered, Buffered: op.Streamed}
	buffered, streamed, err = swapped.openInputs(s)
	return streamed, buffered, err
}

func (op *Range) findZones(h *bufferedRows) ([]zone, error) {
	var zones []zone
	var size int64
	var previousLow []byte
	ends, reader, compareHighs := op.bufferedEnds(), h.buffer.Reader(h.batch), comparator(op.Upper.Buffered)
	rows := 0
	for block := range h.buffer.Blocks() {
		z, empty := zone{block: block, base: rows}, true
		err := reader.Replay(block, func(b *value.Batch) error {
			rows += b.Rows
			ends.encode(b)
			for _, row := range ends.rows {
				if empty {
					z.low = slices.Clone(ends.lows[row])
				}
				if empty || compareHighs(ends.highs[row], z.high) > 0 {
					z.high = append(z.high[:0], ends.highs[row]...)
				}
				empty = false
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(z.high) > longestBound {
			z.high = nil
		}
		z.high = slices.Clone(z.high) // Its capacity may be that of a longer key.
		if len(z.low) > longestBound {
			z.low = previousLow
		}
		if !empty {
			previousLow = z.low
			zones = append(zones, z)
			size += int64(zoneSize + len(z.low) + len(z.high))
		}
	}
	h.account.Resize(size)
	return zones, nil
}

// ends has the two keys of each row of a batch, and the rows that could match.
type ends struct {
	low, high   *value.KeyEncoder
	notNull     []int
	lows, highs [][]byte
	rows        []int32
}

func (op *Range) bufferedEnds() *ends {
	notNull := slices.Concat(op.Lower.BufferedNotNull, op.Upper.BufferedNotNull)
	return &ends{low: op.Lower.Buffered.Encoder(), high: op.Upper.Buffered.Encoder(), notNull: notNull}
}

func (op *Range) streamedEnds() *ends {
	notNull := slices.Concat(op.Lower.StreamedNotNull, op.Upper.StreamedNotNull)
	return &ends{low: op.Upper.Streamed.Encoder(), high: op.Lower.Streamed.Encoder(), notNull: notNull}
}

func (e *ends) encode(b *value.Batch) {
	e.lows, e.highs = e.low.Encode(b), e.high.Encode(b)
	e.rows = append(e.rows[:0], value.AllRows(b.Rows)...)
	for _, column := range e.notNull {
		nulls := b.Columns[column].Nulls
		e.rows = slices.DeleteFunc(e.rows, func(row int32) bool { return nulls[row] })
	}
}

// sweep is the running join of one streamed partition.
type sweep struct {
	*matcher
	lowerHolds, upperHolds func(earlier, later []byte) bool
	compareHighs           func(a, b []byte) int
	probes, partners       *ends
	// reach has, for each of the probes' rows, the greatest high up to it. Unlike the highs themselves, it is in order.
	reach [][]byte

	inner   *bufferedRows
	reader  exec.BlockReader
	open    []zone // begun, and not known to have ended
	waiting []zone
}

func (op *Range) newSweep(m *matcher, h *bufferedRows, zones []zone) *sweep {
	return &sweep{
		matcher: m, lowerHolds: op.Lower.holds(), upperHolds: op.Upper.holds(), compareHighs: comparator(op.Lower.Streamed),
		probes: op.streamedEnds(), partners: op.bufferedEnds(), inner: h, reader: h.buffer.Reader(h.batch), waiting: zones,
	}
}

func (w *sweep) join(b *value.Batch) error {
	w.streamed.start(b)
	w.probes.encode(b)
	w.findReach()
	if len(w.reach) > 0 {
		w.moveZones()
	}
	for _, z := range w.open {
		if len(w.reach) == 0 || !w.hasBegun(z) {
			break
		}
		w.buffered.matched, w.buffered.base = w.inner.matched, z.base
		if err := w.reader.Replay(z.block, w.meet); err != nil {
			return err
		}
	}
	w.buffered.batch = nil
	w.finishStreamed(whole(b))
	return w.flush()
}

func (w *sweep) findReach() {
	w.reach = w.reach[:0]
	for i, row := range w.probes.rows {
		high := w.probes.highs[row]
		if i > 0 && w.compareHighs(high, w.reach[i-1]) < 0 {
			high = w.reach[i-1]
		}
		w.reach = append(w.reach, high)
	}
}

// moveZones opens the zones that the batch reaches, and drops those that end before it.
func (w *sweep) moveZones() {
	low := w.probes.lows[w.probes.rows[0]]
	for len(w.waiting) > 0 && w.hasBegun(w.waiting[0]) {
		w.open, w.waiting = append(w.open, w.waiting[0]), w.waiting[1:]
	}
	w.open = slices.DeleteFunc(w.open, func(z zone) bool { return len(z.high) > 0 && !w.upperHolds(low, z.high) })
}

// hasBegun reports whether some row of the batch reaches a zone's least low.
func (w *sweep) hasBegun(z zone) bool {
	return len(z.low) == 0 || w.lowerHolds(z.low, w.reach[len(w.reach)-1])
}

// meet pairs each row of a buffered batch with the streamed rows that its bounds allow.
func (w *sweep) meet(b *value.Batch) error {
	w.buffered.batch = b
	w.partners.encode(b)
	for _, partner := range w.partners.rows {
		low, high, rows := w.partners.lows[partner], w.partners.highs[partner], w.probes.rows
		from := sort.Search(len(rows), func(i int) bool { return w.lowerHolds(low, w.reach[i]) })
		if from == len(rows) {
			break // The partners after this one begin later still.
		}
		rows = rows[from:]
		count := sort.Search(len(rows), func(i int) bool { return !w.upperHolds(w.probes.lows[rows[i]], high) })
		for _, row := range rows[:count] {
			if w.pairs || w.undecided(row, partner) {
				w.queue(row, partner)
			}
		}
	}
	err := w.flush()
	w.buffered.base += b.Rows
	if !w.pairs && w.streamed.keep != KeepNone { // A semi or anti join is done with a row that has matched.
		w.probes.rows = slices.DeleteFunc(w.probes.rows, w.streamed.hasMatched)
		w.findReach()
	}
	return err
}
