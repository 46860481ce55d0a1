package join

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// none stands for the missing half of an item.
const none = -1

// cursor is the batch of one input that the matcher's items refer to.
type cursor struct {
	keep    Keep
	batch   *value.Batch
	matched marks
	base    int     // the mark of the batch's first row
	rows    []int32 // this input's half of each item
}

func (c *cursor) hasMatched(row int32) bool { return c.matched.has(c.base + int(row)) }

func (c *cursor) mark(row int32) {
	if c.keep != KeepNone {
		c.matched.set(c.base + int(row))
	}
}

func (c *cursor) keeps(row int32) bool { return c.hasMatched(row) == (c.keep == KeepMatched) }

// view builds batches with some of both inputs' columns.
type view struct {
	batch   *value.Batch
	sides   []*cursor
	columns []int
}

func (v *view) gather(rows int) *value.Batch {
	v.batch.Rows = rows
	for i, side := range v.sides {
		from := v.batch.Columns[i] // With no batch yet, every row is none.
		if side.batch != nil {
			from = side.batch.Columns[v.columns[i]]
		}
		v.batch.Columns[i].Gather(from, side.rows)
	}
	return v.batch
}

// matcher turns candidates into output, a batch at a time.
//
// It queues items. (s, b) is a candidate pair. (s, none) says that streamed row s has now met all its candidates, and
// (none, b) says the same of a buffered row. A flush tests the pairs, and then keeps each lone row or not according to
// whether it matched. Lone rows thus come out exactly where they belong in the key order.
//
// Flush before changing either cursor's batch. Errors are sticky, and flush returns them.
type matcher struct {
	scope              *exec.Scope
	emit               exec.Emit
	pairs              bool
	streamed, buffered cursor
	residual           *eval.Program
	tested, output     view
	candidates         []int32
	searching          []int32 // see searchInRounds
	err                error
}

func newMatcher(s *exec.Scope, spec *Spec, emit exec.Emit) (*matcher, error) {
	m := &matcher{scope: s, emit: emit, pairs: spec.Pairs}
	m.streamed.keep, m.buffered.keep = spec.Streamed.Keep, spec.Buffered.Keep
	m.output = m.newView(spec, spec.Output)
	if len(spec.Residual) == 0 {
		return m, nil
	}
	tested := algebra.ColumnSet{}.With(spec.Residual...).Filter(slices.Concat(spec.Streamed.Columns, spec.Buffered.Columns))
	m.tested = m.newView(spec, tested)
	var err error
	m.residual, err = eval.Compile(s.Env, tested, spec.Residual...)
	return m, err
}

func (m *matcher) newView(spec *Spec, columns []*algebra.Column) view {
	v := view{batch: value.NewBatch(algebra.Types(columns))}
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
	m.streamed.rows, m.buffered.rows = append(m.streamed.rows, streamed), append(m.buffered.rows, buffered)
	if len(m.streamed.rows) == value.BatchRows {
		m.err = m.flush()
	}
}

// span is the rows of a batch from one index up to another.
type span struct{ from, to int32 }

func whole(b *value.Batch) span { return span{0, int32(b.Rows)} }

// cross makes every pair of the two spans a candidate.
func (m *matcher) cross(streamed, buffered span) {
	if !m.pairs && m.residual == nil {
		// A semi or anti join needs only to know that there are pairs.
		for s := streamed.from; s < streamed.to; s++ {
			m.streamed.mark(s)
		}
		for b := buffered.from; b < buffered.to; b++ {
			m.buffered.mark(b)
		}
		return
	}
	if count := int(streamed.to-streamed.from) * int(buffered.to-buffered.from); m.pairs && len(m.streamed.rows)+count < value.BatchRows {
		// They all fit before the next flush, as is usual.
		lefts, rights := m.streamed.rows, m.buffered.rows
		for s := streamed.from; s < streamed.to; s++ {
			for b := buffered.from; b < buffered.to; b++ {
				lefts, rights = append(lefts, s), append(rights, b)
			}
		}
		m.streamed.rows, m.buffered.rows = lefts, rights
		return
	}
	if !m.pairs && int(streamed.to-streamed.from)*int(buffered.to-buffered.from) > fewPairs {
		m.searchInRounds(streamed, buffered)
		return
	}
	for s := streamed.from; s < streamed.to && m.err == nil; s++ {
		for b := buffered.from; b < buffered.to; b++ {
			if m.pairs || m.undecided(s, b) {
				m.queue(s, b)
			}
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
		for s := rows.from; s < rows.to; s++ {
			m.queue(s, none)
		}
	}
}

// finishBuffered says that these buffered rows have met all their candidates.
func (m *matcher) finishBuffered(rows span) {
	if m.buffered.keep != KeepNone {
		for b := rows.from; b < rows.to; b++ {
			m.queue(none, b)
		}
	}
}

func (m *matcher) flush() error {
	if m.err == nil {
		m.err = m.scope.Err()
	}
	if m.err == nil && len(m.streamed.rows) > 0 {
		m.err = m.decide()
	}
	if count := len(m.streamed.rows); m.err == nil && count > 0 {
		m.err = m.emit(m.output.gather(count))
	}
	m.streamed.rows, m.buffered.rows = m.streamed.rows[:0], m.buffered.rows[:0]
	return m.err
}

// decide cuts the queue down to the items to output.
func (m *matcher) decide() error {
	streamed, buffered := m.streamed.rows, m.buffered.rows
	if m.residual == nil && m.streamed.keep == KeepNone && m.buffered.keep == KeepNone {
		return nil
	}
	m.candidates = m.candidates[:0]
	for i, s := range streamed {
		if s != none && buffered[i] != none {
			m.candidates = append(m.candidates, int32(i))
		}
	}
	matches := m.candidates
	if m.residual != nil {
		var err error
		matches, err = m.residual.Select(m.tested.gather(len(streamed)), matches)
		if err != nil {
			return err
		}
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
	m.streamed.rows, m.buffered.rows = streamed[:count], buffered[:count]
	return nil
}
