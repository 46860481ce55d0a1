package stored

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// Reader reads one run. It is safe for concurrent use.
type Reader struct {
	table  *algebra.Table
	volume blockGetter
	key    []int
	rows   int64
	index  *index
}

// blockGetter is an open spillstore.Volume.
type blockGetter interface {
	Get(number uint32, buffer []byte) ([]byte, error)
}

// Open readies a view's run, which is in a volume that the caller holds.
func Open(table *algebra.Table, run *algebra.Run, volume *spillstore.Volume) (*Reader, error) {
	if err := volume.Open(run.Checksum); err != nil {
		return nil, blame(table, err)
	}
	return newReader(table, run, volume)
}

func newReader(table *algebra.Table, run *algebra.Run, volume blockGetter) (*Reader, error) {
	r := &Reader{table: table, volume: volume, key: run.Key, rows: run.Rows}
	data, err := volume.Get(indexBlock, nil)
	if err == nil {
		r.index, err = decodeIndex(data, len(table.Attributes))
	}
	return r, blame(table, err)
}

func blame(table *algebra.Table, err error) error {
	if err == nil {
		return nil
	}
	code, hint := pgerr.DataCorrupted, "REFRESH MATERIALIZED VIEW stores it anew."
	if known, is := errors.AsType[*pgerr.Error](err); is {
		code = known.Code
		if code == pgerr.InsufficientResources {
			hint = known.Hint
		}
	}
	return pgerr.New(code, `cannot read materialized view "%s": %v`, table.Name, err).WithHint("%s", hint)
}

// scan is the blocks that may hold rows that a query wants. It keeps no list of them, but goes through the index again for each part.
type scan struct {
	*Reader
	query *source.Query
	tests []test

	wanted int
	first  uint32 // of the wanted blocks
	err    error  // from reading the index
}

// Scan returns the scan for a query, which skips blocks by its InexactFilters and restrictions.
func (r *Reader) Scan(query *source.Query, restrictions []source.Restriction) source.DividedScan {
	s := &scan{Reader: r, query: query}
	if len(r.key) > 0 {
		s.tests = pruner{r.table.Attributes[r.key[0]]}.all(query.InexactFilters, restrictions)
	}
	s.err = r.index.each(r.volume, func(number uint32, bounds span) bool {
		if s.wants(bounds) {
			s.first = cmp.Or(s.first, number)
			s.wanted++
		}
		return true
	})
	return s
}

func (s *scan) wants(bounds span) bool {
	return !slices.ContainsFunc(s.tests, func(mayHold test) bool { return !mayHold(bounds) })
}

// Blocks implements source.DividedScan.
func (s *scan) Blocks() (wanted, all int) { return s.wanted, s.index.blocks }

// part is one stream's share of a scan.
type part struct {
	// It has the wanted blocks from one position among them up to another.
	start, end int
	// Of those it has the rows whose keys are from one bound and before another. A nil bound is none.
	from, to []byte
}

// Read implements source.Scan.
func (s *scan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	return s.read(ctx, part{end: s.wanted}, emit)
}

// ReadPart implements source.DividedScan.
func (s *scan) ReadPart(ctx context.Context, number int, emit func(*value.Batch) error) error {
	if s.query.Ranges == nil {
		parts := s.query.Streams
		return s.read(ctx, part{start: s.wanted * number / parts, end: s.wanted * (number + 1) / parts}, emit)
	}
	p, bounds := part{end: s.wanted}, s.query.Ranges.Bounds
	if number < len(bounds) {
		p.to = append([]byte{}, bounds[number]...) // Even an empty one is not nil.
	}
	if number > 0 {
		p.from = bounds[number-1]
	}
	return s.read(ctx, p, emit)
}

func (s *scan) read(ctx context.Context, p part, emit func(*value.Batch) error) error {
	if s.err != nil || p.start == p.end {
		return blame(s.table, s.err)
	}
	r := &blockReader{
		scan: s, part: p, emit: emit, batch: value.NewBatch(algebra.Types(s.query.Columns)), columns: make([][]byte, len(s.index.isText)),
	}
	var failure error
	position := 0
	err := s.index.each(s.volume, func(number uint32, bounds span) bool {
		if number < s.first || !s.wants(bounds) {
			return true
		}
		if p.to != nil && bytes.Compare(bounds.low, p.to) >= 0 {
			return false
		}
		if position >= p.start && bytes.Compare(bounds.high, p.from) >= 0 {
			failure = r.readBlock(ctx, number, bounds)
		}
		position++
		return failure == nil && position < p.end
	})
	return cmp.Or(failure, blame(s.table, err))
}

// blockReader emits the rows of one part's blocks.
type blockReader struct {
	*scan
	part
	emit func(*value.Batch) error

	batch   *value.Batch
	buffer  []byte
	columns [][]byte
	text    value.Vector
}

func (r *blockReader) readBlock(ctx context.Context, number uint32, bounds span) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var first, end int
	r.buffer, err = r.volume.Get(number, memory.Reuse(r.buffer))
	if err == nil {
		end, err = splitBlock(r.buffer, r.columns, r.rows)
	}
	if err == nil && (bytes.Compare(bounds.low, r.from) < 0 || r.to != nil && bytes.Compare(bounds.high, r.to) >= 0) {
		first, end, err = r.within(r.columns[r.key[0]], end, r.from, r.to)
	}
	if err != nil {
		return blame(r.table, err)
	}
	for row := 0; row < end; row += r.batch.Rows {
		r.batch.Resize(min(value.BatchRows, end-row))
		if row < first {
			r.batch.Resize(min(r.batch.Rows, first-row))
		}
		if err := r.fill(r.batch, r.columns, &r.text); err != nil {
			return blame(r.table, err)
		}
		if row >= first {
			if err := r.emit(r.batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill takes a batch's values from the front of a block's columns. text is scratch space.
func (s *scan) fill(batch *value.Batch, columns [][]byte, text *value.Vector) (err error) {
	for i, c := range s.query.Columns {
		at := c.Attribute.Number - 1
		if v := batch.Columns[i]; s.index.isText[at] == 0 || v.Type.Opaque() {
			columns[at], err = readColumn(columns[at], v)
		} else {
			columns[at], err = parseColumn(columns[at], text, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// within returns the stretch of a block's rows that lies between two bounds.
func (s *scan) within(column []byte, rows int, from, to []byte) (first, end int, err error) {
	v := value.NewVector(s.table.Attributes[s.key[0]].Type, 1)
	encoder := newKeys()
	for ; end < rows; end++ {
		column, err = readColumn(column, v)
		if err != nil {
			return 0, 0, err
		}
		if key := encoder.of(v)[0]; to != nil && bytes.Compare(key, to) >= 0 {
			break
		} else if bytes.Compare(key, from) < 0 {
			first++
		}
	}
	return first, end, nil
}

// parseColumn is readColumn for values that are stored as text.
func parseColumn(src []byte, text, v *value.Vector) ([]byte, error) {
	text.Type = value.Text
	text.Resize(v.Len())
	src, err := readColumn(src, text)
	for row := 0; row < v.Len() && err == nil; row++ {
		v.Nulls[row] = text.Nulls[row]
		if !v.Nulls[row] {
			err = v.Type.Codec.ParseText(v, row, text.Bytes[row], textSettings)
		}
	}
	if err != nil && !isStoredAsText(v.Type) { // Only a source's own type can have changed since.
		return nil, spillstore.ErrDamaged
	}
	return src, err
}
