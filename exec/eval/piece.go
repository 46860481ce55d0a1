package eval

import (
	"errors"
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/value"
)

// Nothing says beforehand how large the results of repeat(s, n) will be. So a program tries a piece of its batch, at first all of
// it, and gives up once the results pass value.MaxBatchBytes. It then tries a quarter as many rows, down to one, which may be of any
// size. Pieces double again while their results are small:
//
//	rows of 100 kB    1024 ✗   256 ✗   64 ✗   16 ✗   4   4 …
//
// A row may thus be computed more than once, but a volatile function is called only once for it. A piece is also about as much work
// as is done between two looks at whether the query is to stop.
const pieceDivisor = 4

// pieces is a program's way through a batch.
type pieces struct {
	vectors int   // that the program fills
	reads   []int // the input's columns whose values vary in size, once for each use
	rows    int   // to try next

	batch    *value.Batch
	number   int // of the batch
	from, to int // the current piece

	read     []*value.Vector
	relative []int32
}

func (c *pieces) begin(b *value.Batch) {
	c.batch, c.from, c.to = b, 0, 0
	c.number++
	c.read = c.read[:0]
	for _, at := range c.reads {
		c.read = append(c.read, b.Columns[at])
	}
}

func (c *pieces) isWhole() bool { return c.to-c.from == c.batch.Rows }

// own returns those of some ascending rows of the batch that are in the piece, by their numbers there.
func (c *pieces) own(rows []int32) []int32 {
	if c.isWhole() {
		return rows
	}
	first, _ := slices.BinarySearch(rows, int32(c.from))
	end, _ := slices.BinarySearch(rows, int32(c.to))
	c.relative = c.relative[:0]
	for _, row := range rows[first:end] {
		c.relative = append(c.relative, row-int32(c.from))
	}
	return c.relative
}

// nextPiece moves on to the next piece, and computes it.
func (p *Program) nextPiece(compute func(piece *value.Batch) error) error {
	c := &p.pieces
	for c.from = c.to; ; {
		c.to = value.Fitting(c.read, c.from, min(c.from+c.rows, c.batch.Rows))
		piece := c.batch
		if !c.isWhole() {
			piece = piece.Slice(c.from, c.to)
		}
		p.arena.Reset()
		p.arena.Limit = 0
		if piece.Rows > 1 {
			p.arena.Limit = value.MaxBatchBytes
		}
		err := compute(piece)
		switch size := p.arena.Size(); {
		case size > value.MaxBatchBytes:
			c.rows = max(1, piece.Rows/pieceDivisor)
		case size*c.rows < piece.Rows*value.MaxBatchBytes/pieceDivisor:
			c.rows = min(2*c.rows, value.MostRows(c.vectors))
		}
		if !errors.Is(err, value.ErrArenaFull) {
			return err
		}
	}
}

// oncePerRow returns a kernel that remembers a volatile one's results, for when a piece is tried again.
func (p *Program) oncePerRow(volatile kernel.Kernel, result *value.Type) kernel.Kernel {
	results, number := &value.Vector{Type: result}, 0
	var arena value.Arena
	var known []bool
	var unknown []int32
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		c := &p.pieces
		if number != c.number {
			number, known = c.number, append(known[:0], make([]bool, c.batch.Rows)...)
			results.Resize(c.batch.Rows)
			arena.Reset()
		}
		unknown = unknown[:0]
		for _, row := range rows {
			if at := c.from + int(row); known[at] {
				out.Set(int(row), results.Datum(at))
			} else {
				unknown = append(unknown, row)
			}
		}
		limit := p.arena.Limit
		p.arena.Limit = 0 // It must not stop halfway.
		err := volatile(args, out, unknown)
		p.arena.Limit = limit
		if err != nil || limit == 0 {
			return err
		}
		for _, row := range unknown {
			d, at := out.Datum(int(row)), c.from+int(row)
			d.Bytes = arena.Copy(d.Bytes)
			results.Set(at, d)
			known[at] = true
		}
		return nil
	}
}
