package join

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// none stands for the missing half of an item.
const none = -1

// cursor is the batch of one input that the matcher's items refer to.
type cursor struct {
	keep    Keep
	batch   *value.Batch
	matched marks
	base    int                    // the mark of the batch's first row
	rows    [value.BatchRows]int32 // this input's half of each item
}

func (c *cursor) hasMatched(row int32) bool { return c.matched.has(c.base + int(row)) }

func (c *cursor) mark(row int32) {
	if c.keep != KeepNone {
		c.matched.set(c.base + int(row))
	}
}

func (c *cursor) markAll(rows span) {
	for row := rows.from; row < rows.to && c.keep != KeepNone; row++ {
		c.matched.set(c.base + int(row))
	}
}

func (c *cursor) keeps(row int32) bool { return c.hasMatched(row) == (c.keep == KeepMatched) }

// view builds batches with some of both inputs' columns.
type view struct {
	batch   *value.Batch
	sides   []*cursor
	columns []int
	vectors []*value.Vector // its own
	shared  []int           // where the tested view has each column, or -1
}

// gather returns the view of the first items. It takes what columns it can from same, a view of the same items, unless that is nil.
func (v *view) gather(items int, same *view) *value.Batch {
	v.batch.Rows = items
	for i, side := range v.sides {
		if same != nil && v.shared[i] >= 0 {
			v.batch.Columns[i] = same.batch.Columns[v.shared[i]]
			continue
		}
		from := v.vectors[i] // With no batch yet, every row is none.
		if side.batch != nil {
			from = side.batch.Columns[v.columns[i]]
		}
		v.vectors[i].Gather(from, side.rows[:items])
		v.batch.Columns[i] = v.vectors[i]
	}
	return v.batch
}

// matcher turns candidates into output, a batch at a time.
//
// It queues items. (s, b) is a candidate pair. (s, none) says that streamed row s has now met all its candidates, and
// (none, b) says the same of a buffered row. A flush tests the pairs, and then keeps each lone row or not according to
// whether it matched. Lone rows thus come out exactly where they belong in the key order. With no residual there is nothing to
// test, so rows are marked at once, and only the output is queued.
//
// Flush before changing either cursor's batch. Errors are sticky, and flush returns them.
type matcher struct {
	scope              *exec.Scope
	emit               exec.Emit
	pairs              bool
	streamed, buffered cursor
	queued, capacity   int
	residual           *eval.Program
	tested, output     view
	candidates         []int32
	searching          []int32 // see searchInRounds
	err                error
}

func newMatcher(s *exec.Scope, spec *Spec, emit exec.Emit) (*matcher, error) {
	m := &matcher{scope: s, emit: emit, pairs: spec.Pairs, capacity: value.MostRows(len(spec.Output))}
	m.streamed.keep, m.buffered.keep = spec.Streamed.Keep, spec.Buffered.Keep
	m.output = m.newView(spec, spec.Output)
	if len(spec.Residual) == 0 {
		return m, nil
	}
	tested := algebra.ColumnSet{}.With(spec.Residual...).Filter(slices.Concat(spec.Streamed.Columns, spec.Buffered.Columns))
	m.tested = m.newView(spec, tested)
	m.output.shared = lists.Map(spec.Output, func(c *algebra.Column) int { return slices.Index(tested, c) })
	var err error
	m.residual, err = eval.Compile(s.Env, tested, spec.Residual...)
	return m, err
}

func (m *matcher) newView(spec *Spec, columns []*algebra.Column) view {
	v := view{batch: value.NewBatch(algebra.Types(columns))}
	v.vectors = slices.Clone(v.batch.Columns)
	for _, c := range columns {
		side, at := &m.streamed, slices.Index(spec.Streamed.Columns, c)
		if at < 0 {
			side, at = &m.buffered, slices.Index(spec.Buffered.Columns, c)
		}
		v.sides, v.columns = append(v.sides, side), append(v.columns, at)
	}
	return v
}

// start points a cursor at a batch none of whose rows has matched.
func (c *cursor) start(b *value.Batch) {
	c.batch, c.base, c.matched = b, 0, c.matched.cleared(b.Rows)
}

func (m *matcher) queue(streamed, buffered int32) {
	m.streamed.rows[m.queued], m.buffered.rows[m.queued] = streamed, buffered
	m.queued++
	if m.queued == m.capacity {
		m.drain()
	}
}

// drain is flush in a form that leaves queue small enough to be inlined.
//
//go:noinline
func (m *matcher) drain() {
	m.err = m.flush()
}

// span is the rows of a batch from one index up to another.
type span struct{ from, to int32 }

func whole(b *value.Batch) span { return span{0, int32(b.Rows)} }

// cross makes every pair of the two spans a candidate. Neither may be empty.
func (m *matcher) cross(streamed, buffered span) {
	if m.residual == nil {
		m.streamed.markAll(streamed)
		m.buffered.markAll(buffered)
	}
	switch {
	case m.pairs:
		m.pair(streamed, buffered)
	case m.residual == nil: // A semi or anti join needs only to know that there are pairs.
	case int(streamed.to-streamed.from)*int(buffered.to-buffered.from) > fewPairs:
		m.searchInRounds(streamed, buffered)
	default:
		for s := streamed.from; s < streamed.to; s++ {
			for b := buffered.from; b < buffered.to; b++ {
				if m.undecided(s, b) {
					m.queue(s, b)
				}
			}
		}
	}
}

// crossAndFinish is cross for rows that have no other candidates.
func (m *matcher) crossAndFinish(streamed, buffered span) {
	if !m.pairs || m.residual != nil {
		m.cross(streamed, buffered)
		m.finishStreamed(streamed)
		m.finishBuffered(buffered)
		return
	}
	m.pair(streamed, buffered) // They all match, so none is output on its own.
}

// pair queues every pair of the two spans.
func (m *matcher) pair(streamed, buffered span) {
	if buffered.to-buffered.from == 1 && m.queued+int(streamed.to-streamed.from) < m.capacity {
		at := m.queued // One partner is the usual case, and these need no test for a full queue.
		for s := streamed.from; s < streamed.to; s++ {
			m.streamed.rows[at], m.buffered.rows[at] = s, buffered.from
			at++
		}
		m.queued = at
		return
	}
	for s := streamed.from; s < streamed.to && m.err == nil; s++ {
		for b := buffered.from; b < buffered.to; b++ {
			m.queue(s, b)
		}
	}
}

// fewPairs is how many a semi or anti join tests all at once, rather than stop to see which rows have matched.
const fewPairs = 64

// searchInRounds is cross for a semi or anti join, which needs only one match for a row. Each row that has none yet is tried
// with one partner, then with two more, then four, and so on.
func (m *matcher) searchInRounds(streamed, buffered span) {
	kept, rows, partners := &m.streamed, streamed, buffered
	if m.streamed.keep == KeepNone {
		kept, rows, partners = &m.buffered, buffered, streamed
	}
	m.searching = m.searching[:0]
	for row := rows.from; row < rows.to; row++ {
		m.searching = append(m.searching, row)
	}
	for width := int32(1); partners.from < partners.to && m.err == nil; width *= 2 {
		m.searching = slices.DeleteFunc(m.searching, kept.hasMatched)
		if len(m.searching) == 0 {
			return
		}
		end := min(partners.from+width, partners.to)
		for _, row := range m.searching {
			for partner := partners.from; partner < end; partner++ {
				if kept == &m.streamed {
					m.queue(row, partner)
				} else {
					m.queue(partner, row)
				}
			}
		}
		partners.from = end
		m.err = m.flush()
	}
}

// allMatched reports whether a semi or anti join has nothing more to learn about some streamed rows.
func (m *matcher) allMatched(streamed span) bool {
	if m.pairs || m.streamed.keep == KeepNone {
		return false
	}
	for row := streamed.from; row < streamed.to; row++ {
		if !m.streamed.hasMatched(row) {
			return false
		}
	}
	return true
}

// undecided reports whether a semi or anti join has anything to learn from a pair.
func (m *matcher) undecided(streamed, buffered int32) bool {
	if m.streamed.keep != KeepNone {
		return !m.streamed.hasMatched(streamed)
	}
	return !m.buffered.hasMatched(buffered)
}

// finishStreamed says that these streamed rows have met all their candidates.
func (m *matcher) finishStreamed(rows span) {
	if m.streamed.keep != KeepNone {
		m.queueLone(&m.streamed, rows)
	}
}

// finishBuffered says that these buffered rows have met all their candidates.
func (m *matcher) finishBuffered(rows span) {
	if m.buffered.keep != KeepNone {
		m.queueLone(&m.buffered, rows)
	}
}

// queueLone queues those of an input's rows that may be output on their own.
func (m *matcher) queueLone(side *cursor, rows span) {
	for row := rows.from; row < rows.to; row++ {
		switch {
		case m.residual == nil && !side.keeps(row):
		case side == &m.streamed:
			m.queue(row, none)
		default:
			m.queue(none, row)
		}
	}
}

func (m *matcher) flush() error {
	if m.err == nil {
		m.err = m.scope.Err()
	}
	var same *view
	if items := m.queued; m.err == nil && items > 0 && m.residual != nil {
		m.err = m.decide()
		if m.queued == items {
			same = &m.tested
		}
	}
	if m.err == nil && m.queued > 0 {
		m.err = m.scope.Cut(m.output.gather(m.queued, same), m.emit)
	}
	m.queued = 0
	return m.err
}

// decide cuts the queue down to the items to output.
func (m *matcher) decide() error {
	streamed, buffered := m.streamed.rows[:m.queued], m.buffered.rows[:m.queued]
	if m.streamed.keep == KeepNone && m.buffered.keep == KeepNone {
		return m.decidePairs()
	}
	m.candidates = m.candidates[:0]
	for i, s := range streamed {
		if s != none && buffered[i] != none {
			m.candidates = append(m.candidates, int32(i))
		}
	}
	matches, err := m.residual.Select(m.tested.gather(m.queued, nil), m.candidates)
	if err != nil {
		return err
	}
	count := 0
	for i, s := range streamed {
		b, keep := buffered[i], false
		switch {
		case b == none:
			keep = m.streamed.keeps(s)
		case s == none:
			keep = m.buffered.keeps(b)
		case len(matches) > 0 && matches[0] == int32(i):
			matches, keep = matches[1:], m.pairs
			m.streamed.mark(s)
			m.buffered.mark(b)
		}
		if keep {
			streamed[count], buffered[count] = s, b
			count++
		}
	}
	m.queued = count
	return nil
}

// decidePairs is decide for an inner join, all of whose items are pairs.
func (m *matcher) decidePairs() error {
	matches, err := m.residual.Select(m.tested.gather(m.queued, nil), value.AllRows(m.queued))
	if len(matches) == m.queued {
		return err
	}
	for i, item := range matches {
		m.streamed.rows[i], m.buffered.rows[i] = m.streamed.rows[item], m.buffered.rows[item]
	}
	m.queued = len(matches)
	return err
}
