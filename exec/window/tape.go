package window

import (
	"slices"
	"sort"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const (
	// pageBytes is about a batch of one column. A tape needs a few pages however tight the budget is.
	pageBytes = 32 * memory.KB
	// storageFloor keeps a batch of small partitions off the disk however busy the server is.
	storageFloor = 8 * memory.MeterStep
)

// storage is the memory and the disk space that one stream's tapes share.
type storage struct {
	scope   *exec.Scope
	meter   memory.Meter
	held    int64
	shelf   *spillstore.Shelf
	scratch []byte
}

func newStorage(s *exec.Scope) *storage {
	return &storage{scope: s, meter: memory.Meter{Account: s.Grant.Spillable(storageFloor)}, shelf: s.Store.NewShelf()}
}

// keep reports whether size more bytes may stay in memory, and counts them if so.
func (s *storage) keep(size int64) bool {
	if s.held+size > max(storageFloor, s.scope.Share) || !s.meter.Fits(s.held+size) {
		return false
	}
	s.held += size
	return true
}

// release undoes keep. What a large partition took goes back to the budget once nothing is held.
func (s *storage) release(size int64) {
	s.held -= size
	if s.held == 0 {
		s.meter.Release()
	}
}

// span is the positions from one up to another.
type span struct{ from, to int64 }

func (s span) size() int64             { return s.to - s.from }
func (s span) has(position int64) bool { return s.from <= position && position < s.to }

// page is some consecutive rows of a tape, in memory.
type page struct {
	span
	rows   *value.Unpacker
	weight int64
	block  []byte // what a loaded page's bytes point into
	loaded bool   // it is a copy of a block on disk
}

// pageEntry says where the page that starts at a position is: in memory, or else in a block on the shelf.
type pageEntry struct {
	from  int64
	page  *page
	block int
}

// tape holds rows at consecutive positions: in memory while it may, and the rest on disk. It is filled, read in any
// order, and then cleared; positions go on from where they were. It remembers the pages last read, so a few readers that
// each move steadily load a page once each.
type tape struct {
	storage *storage
	types   []*value.Type
	end     int64

	index  []pageEntry
	open   *page   // being filled; it is the index's last
	recent []*page // the last read first; its capacity is fixed
	spare  []*page
}

// tapeMinimum is the memory that a tape needs outside its storage: the recent pages, the open one, and a spare.
func tapeMinimum(readers int) int64 { return int64(readers+2) * pageBytes }

// add appends one row of the columns.
func (t *tape) add(columns []*value.Vector, row int) error {
	if t.open != nil && t.isFull(t.open) {
		if err := t.closePage(); err != nil {
			return err
		}
	}
	if t.open == nil {
		t.open = t.newPage(t.end)
		t.index = append(t.index, pageEntry{from: t.end, page: t.open})
	}
	s := t.storage
	s.scratch = value.AppendRow(s.scratch[:0], columns, row)
	t.open.add(s.scratch)
	s.scratch = memory.Reuse(s.scratch) // The page shares a large row.
	t.end++
	return nil
}

// add counts a row's bytes twice, for the slack in the arena, and its vectors' entries at their widest.
func (p *page) add(packed []byte) {
	const entryBytes = 25
	p.rows.Add(packed)
	p.to++
	p.weight += int64(2*len(packed) + entryBytes*len(p.rows.Batch.Columns))
}

func (t *tape) isFull(p *page) bool {
	return p.weight >= pageBytes || int(p.size()) == min(value.BatchRows, t.storage.scope.RunRows(int(p.from)))
}

func (t *tape) closePage() (err error) {
	s, p := t.storage, t.open
	t.open = nil
	if len(t.types) == 0 || s.keep(p.weight) {
		return nil
	}
	s.scratch = s.scratch[:0]
	for row := range int(p.size()) {
		s.scratch = value.AppendRow(s.scratch, p.rows.Batch.Columns, row)
	}
	entry := &t.index[len(t.index)-1]
	entry.page = nil
	entry.block, err = s.shelf.Put(s.scratch)
	s.scratch = memory.Reuse(s.scratch)
	t.recycle(p)
	return err
}

func (t *tape) newPage(from int64) *page {
	var p *page
	if last := len(t.spare) - 1; last >= 0 {
		p, t.spare = t.spare[last], t.spare[:last]
		p.rows.Reset()
	} else {
		p = &page{rows: value.NewUnpacker(t.types)}
	}
	*p = page{span: span{from, from}, rows: p.rows, block: p.block}
	return p
}

func (t *tape) recycle(p *page) {
	if len(t.spare) <= cap(t.recent) && p.weight+int64(cap(p.block)) < value.MaxBatchBytes {
		t.spare = append(t.spare, p)
	}
}

// at returns the columns of the page that has a position, and the position's row in them. They are valid until the tape
// is next used.
func (t *tape) at(position int64) (columns []*value.Vector, row int, err error) {
	p, err := t.pageOf(position)
	if err != nil {
		return nil, 0, err
	}
	return p.rows.Batch.Columns, int(position - p.from), nil
}

// view points out at as many of the first rows of a span as lie on one page. They are valid until the tape is next used.
func (t *tape) view(rows span, out *value.Batch) error {
	p, err := t.pageOf(rows.from)
	if err != nil {
		return err
	}
	from, to := int(rows.from-p.from), int(min(rows.to, p.to)-p.from)
	out.Rows = to - from
	for i, v := range p.rows.Batch.Columns {
		slice(out.Columns[i], v, from, to)
	}
	return nil
}

// slice makes part stand for some of whole's rows.
func slice(part, whole *value.Vector, from, to int) {
	part.Nulls = whole.Nulls[from:to]
	switch whole.Type.Layout {
	case value.IntLayout:
		part.Ints = whole.Ints[from:to]
	case value.FloatLayout:
		part.Floats = whole.Floats[from:to]
	case value.NumericLayout:
		part.Numerics = whole.Numerics[from:to]
	case value.IntervalLayout:
		part.Intervals = whole.Intervals[from:to]
	case value.BytesLayout:
		part.Bytes = whole.Bytes[from:to]
	}
}

func (t *tape) pageOf(position int64) (*page, error) {
	for i, p := range t.recent {
		if p.has(position) {
			if i > 0 {
				copy(t.recent[1:], t.recent[:i])
				t.recent[0] = p
			}
			return p, nil
		}
	}
	if err := t.storage.scope.Err(); err != nil { // Every long loop over rows comes by here.
		return nil, err
	}
	if last := len(t.recent) - 1; len(t.recent) == cap(t.recent) {
		if t.recent[last].loaded {
			t.recycle(t.recent[last])
		}
		t.recent = t.recent[:last]
	}
	p, err := t.load(t.index[sort.Search(len(t.index), func(i int) bool { return t.index[i].from > position })-1])
	if err == nil {
		t.recent = slices.Insert(t.recent, 0, p)
	}
	return p, err
}

func (t *tape) load(entry pageEntry) (*page, error) {
	if entry.page != nil {
		return entry.page, nil
	}
	p := t.newPage(entry.from)
	block, err := t.storage.shelf.Get(entry.block, p.block[:0])
	if err != nil {
		return nil, err
	}
	p.block, p.loaded = block, true
	for batch := p.rows.Batch; len(block) > 0; p.to++ {
		block = value.ReadRow(block, batch.Columns, batch.Extend())
	}
	return p, nil
}

// clear drops all the rows.
func (t *tape) clear() {
	var kept int64
	for _, entry := range t.index {
		if p := entry.page; p != nil {
			t.recycle(p)
			if p != t.open {
				kept += p.weight
			}
		}
	}
	if kept > 0 {
		t.storage.release(kept)
	}
	clear(t.index)
	clear(t.recent)
	t.index, t.recent, t.open = t.index[:0], t.recent[:0], nil
}
