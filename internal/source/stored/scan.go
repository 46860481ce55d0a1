package stored

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"

	"pgsmj/internal/base/algebra"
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

// scan is the blocks that may hold rows that a query wants.
type scan struct {
	*Reader
	query  *source.Query
	wanted []block
}

type block struct {
	number uint32
	span
}

// Scan returns the scan for a query, which skips blocks by its InexactFilters and restrictions.
func (r *Reader) Scan(query *source.Query, restrictions []source.Restriction) source.DividedScan {
	var tests []test
	if len(r.key) > 0 {
		tests = pruner{r.table.Attributes[r.key[0]]}.all(query.InexactFilters, restrictions)
	}
	s := &scan{Reader: r, query: query}
	for number, bounds := range r.index.all {
		if !slices.ContainsFunc(tests, func(mayHold test) bool { return !mayHold(bounds) }) {
			s.wanted = append(s.wanted, block{number, bounds})
		}
	}
	return s
}

// Blocks implements source.DividedScan.
func (s *scan) Blocks() (wanted, all int) { return len(s.wanted), s.index.blocks }

// Read implements source.Scan.
func (s *scan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	return s.read(ctx, s.wanted, nil, nil, emit)
}

// ReadPart implements source.DividedScan.
func (s *scan) ReadPart(ctx context.Context, part int, emit func(*value.Batch) error) error {
	blocks, parts := s.wanted, s.query.Streams
	if s.query.Ranges == nil {
		return s.read(ctx, blocks[len(blocks)*part/parts:len(blocks)*(part+1)/parts], nil, nil, emit)
	}
	var from, to []byte
	if bounds := s.query.Ranges.Bounds; part < len(bounds) {
		to = append([]byte{}, bounds[part]...) // Even an empty one is not nil.
		blocks = blocks[:sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].low, to) >= 0 })]
	}
	if part > 0 {
		from = s.query.Ranges.Bounds[part-1]
		blocks = blocks[sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].high, from) >= 0 }):]
	}
	return s.read(ctx, blocks, from, to, emit)
}

// read emits the blocks' rows whose keys are from one bound and before another. A nil bound is none.
func (s *scan) read(ctx context.Context, blocks []block, from, to []byte, emit func(*value.Batch) error) error {
	batch, columns := value.NewBatch(algebra.Types(s.query.Columns)), make([][]byte, len(s.index.isText))
	var buffer []byte
	var text value.Vector
	for _, b := range blocks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var first, end int
		var err error
		buffer, err = s.volume.Get(b.number, buffer)
		if err == nil {
			end, err = splitBlock(buffer, columns, s.rows)
		}
		if err == nil && (bytes.Compare(b.low, from) < 0 || to != nil && bytes.Compare(b.high, to) >= 0) {
			first, end, err = s.within(columns[s.key[0]], end, from, to)
		}
		if err != nil {
			return blame(s.table, err)
		}
		for row := 0; row < end; row += batch.Rows {
			batch.Resize(min(value.BatchRows, end-row))
			if row < first {
				batch.Resize(min(batch.Rows, first-row))
			}
			if err := s.fill(batch, columns, &text); err != nil {
				return blame(s.table, err)
			}
			if row >= first {
				if err := emit(batch); err != nil {
					return err
				}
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
