package value

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value/numeric"
)

// PageWriter collects rows, and packs any of them as pages. It is not safe for concurrent use.
type PageWriter struct {
	rows    int
	columns []heldColumn
}

// heldColumn is a column in the lanes that its pages will have. It has no pointers for the garbage collector to follow.
type heldColumn struct {
	layout   Layout
	nulls    []bool
	hasNulls bool
	lanes    []lane
	starts   []int // of each row's bytes in data
	data     []byte
	longest  int // of the rows' bytes
}

type lane struct {
	numbers []int64
	spread  uint64 // has the bits of each number's distance from the first, in zigzag form
}

var laneCounts = [...]int{IntLayout: 1, FloatLayout: 1, IntervalLayout: 3, NumericLayout: 2, BytesLayout: 1}

func NewPageWriter(types []*Type) *PageWriter {
	return &PageWriter{columns: lists.Map(types, newHeldColumn)}
}

func newHeldColumn(t *Type) heldColumn {
	return heldColumn{layout: t.Layout, lanes: make([]lane, laneCounts[t.Layout])}
}

func (w *PageWriter) Rows() int { return w.rows }

// Size returns the bytes that the rows take here, and about what they will take in pages.
func (w *PageWriter) Size() (held, packed int64) {
	for i := range w.columns {
		c := &w.columns[i]
		held += int64(w.rows*(1+8*len(c.lanes)) + 8*len(c.starts) + len(c.data))
		packed += int64(len(c.data))
		for _, l := range c.lanes {
			packed += int64(w.rows * l.width())
		}
	}
	return held, packed
}

// Reset forgets the rows, and keeps their memory for the next.
func (w *PageWriter) Reset() {
	w.rows = 0
	for i := range w.columns {
		c := &w.columns[i]
		*c = heldColumn{layout: c.layout, nulls: c.nulls[:0], lanes: c.lanes, starts: c.starts[:0], data: c.data[:0]}
		for j := range c.lanes {
			c.lanes[j] = lane{numbers: c.lanes[j].numbers[:0]}
		}
	}
}

// Add copies a batch's rows, which are numbered on from the earlier ones.
func (w *PageWriter) Add(b *Batch) {
	for i, v := range b.Columns {
		c := &w.columns[i]
		c.nulls = append(c.nulls, v.Nulls...)
		c.hasNulls = c.hasNulls || v.HasNulls()
		for j := range c.lanes {
			c.lanes[j].numbers = resized(c.lanes[j].numbers, w.rows+b.Rows)
		}
		c.add(v, w.rows)
		for j := range c.lanes {
			c.lanes[j].spread |= spreadOf(c.lanes[j].numbers[w.rows:], c.lanes[j].numbers[0])
		}
	}
	w.rows += b.Rows
}

func (c *heldColumn) add(v *Vector, first int) {
	numbers := c.lanes[0].numbers[first:]
	switch c.layout {
	case IntLayout:
		copy(numbers, v.Ints)
	case FloatLayout:
		for i, f := range v.Floats {
			numbers[i] = int64(math.Float64bits(f))
		}
	case IntervalLayout:
		days, months := c.lanes[1].numbers[first:], c.lanes[2].numbers[first:]
		for i, interval := range v.Intervals {
			numbers[i], days[i], months[i] = interval.Micros, int64(interval.Days), int64(interval.Months)
		}
	case NumericLayout:
		c.addNumerics(v.Numerics, numbers, c.lanes[1].numbers[first:])
	case BytesLayout:
		c.addStrings(v, numbers)
	}
}

// addNumerics puts a wide numeric's packed form in the data, and where that starts in place of its coefficient.
func (c *heldColumn) addNumerics(numerics []numeric.Numeric, coefficients, scales []int64) {
	coefficients, scales = coefficients[:len(numerics)], scales[:len(numerics)]
	for i := range numerics {
		coefficient, scale, narrow := numerics[i].Scaled()
		if !narrow {
			coefficient, scale = int64(len(c.data)), packedScale
			c.data = numerics[i].AppendPacked(c.data)
		}
		coefficients[i], scales[i] = coefficient, int64(scale)
	}
}

func (c *heldColumn) addStrings(v *Vector, lengths []int64) {
	first, size, longest := len(c.starts), len(c.data), c.longest
	c.starts = resized(c.starts, first+len(lengths))
	starts, texts, nulls := c.starts[first:][:len(lengths)], v.Bytes[:len(lengths)], v.Nulls[:len(lengths)]
	for i, null := range nulls {
		length := len(texts[i])
		if null {
			length = 0
		}
		starts[i], lengths[i] = size, int64(length)
		size, longest = size+length, max(longest, length)
	}
	data := slices.Grow(c.data, size+piece-len(c.data))[:size]
	concatenate(data[len(c.data):], texts, lengths)
	c.data, c.longest = data, longest
}

//go:noinline
func spreadOf(numbers []int64, first int64) (spread uint64) {
	for _, n := range numbers {
		distance := n - first
		spread |= uint64(distance<<1 ^ distance>>63)
	}
	return spread
}

func (l *lane) width() int { return (bits.Len64(l.spread) + 7) / 8 }

// concatenate copies so many bytes of each text to dst. The usual lengths take two copies of a fixed size, which may overlap.
//
//go:noinline
func concatenate(dst []byte, texts [][]byte, lengths []int64) {
	at := 0
	for i, text := range texts[:len(lengths)] {
		n := int(lengths[i])
		to, from := dst[at:at+n:at+n], text[:n:n]
		switch {
		case n < 4 || n > 2*piece:
			copy(to, from)
		case n < 8:
			*(*[4]byte)(to), *(*[4]byte)(to[n-4:]) = [4]byte(from), [4]byte(from[n-4:])
		case n < piece:
			*(*[8]byte)(to), *(*[8]byte)(to[n-8:]) = [8]byte(from), [8]byte(from[n-8:])
		default:
			*(*[piece]byte)(to), *(*[piece]byte)(to[n-piece:]) = [piece]byte(from), [piece]byte(from[n-piece:])
		}
		at += n
	}
}

// AppendRowAsPage packs a batch's only row as a page, onto dst. Unlike a PageWriter, it copies a large value only once.
func AppendRowAsPage(dst []byte, b *Batch) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, 1)
	for _, v := range b.Columns {
		c := newHeldColumn(v.Type)
		c.nulls, c.hasNulls = v.Nulls, v.Nulls[0]
		for i := range c.lanes {
			c.lanes[i].numbers = []int64{0}
		}
		if c.layout == BytesLayout && len(v.Bytes[0]) > shortString && !c.hasNulls {
			c.data, c.starts, c.longest = v.Bytes[0], []int{0}, len(v.Bytes[0])
			c.lanes[0].numbers[0] = int64(c.longest)
		} else {
			c.add(v, 0)
		}
		dst = c.append(dst, AllRows(1))
	}
	return append(dst, make([]byte, pagePadding)...)
}

// AppendPage packs from 1 to BatchRows of the rows as a page, onto dst.
func (w *PageWriter) AppendPage(dst []byte, rows []int32) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, uint16(len(rows)))
	for i := range w.columns {
		dst = w.columns[i].append(dst, rows)
	}
	return append(dst, make([]byte, pagePadding)...)
}

func (c *heldColumn) append(dst []byte, rows []int32) []byte {
	dst = c.appendNulls(dst, rows)
	for i := range c.lanes {
		dst = c.lanes[i].append(dst, rows)
	}
	switch {
	case len(c.data) == 0:
		return dst
	case c.layout == BytesLayout:
		return c.appendStrings(dst, rows)
	default:
		return c.appendWideNumerics(dst, rows)
	}
}

func (c *heldColumn) appendNulls(dst []byte, rows []int32) []byte {
	start, nulls := len(dst), c.nulls
	dst = append(dst, 0, 0)
	if !c.hasNulls {
		return dst
	}
	for i, row := range rows {
		if nulls[row] {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(i))
		}
	}
	binary.LittleEndian.PutUint16(dst[start:], uint16((len(dst)-start)/2-1))
	return dst
}

func (l *lane) append(dst []byte, rows []int32) []byte {
	numbers, width := l.numbers, l.width()
	base := numbers[0] - int64(uint64(1)<<bits.Len64(l.spread)>>1)
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(width)), uint64(base))
	if width == 0 {
		return dst
	}
	start, size := len(dst), width*len(rows)
	dst = slices.Grow(dst, size+8)
	putNumbers(dst[start:start+size+8], numbers, rows, base, width)
	return dst[:start+size]
}

// putNumbers stores eight bytes for each number, and the next then overwrites those beyond the width. The hottest loops are
// functions of their own, which keeps their variables in registers.
//
//go:noinline
func putNumbers(dst []byte, numbers []int64, rows []int32, base int64, width int) {
	at := 0
	for _, row := range rows {
		binary.LittleEndian.PutUint64(dst[at:at+8:at+8], uint64(numbers[row]-base))
		at += width
	}
}

// piece is what a short string is copied in, which takes no call. Both sides must have room for the last piece to be whole.
const (
	piece       = 16
	shortString = 4 * piece
)

func (c *heldColumn) appendStrings(dst []byte, rows []int32) []byte {
	lengths, starts, data := c.lanes[0].numbers, c.starts, c.data
	if c.longest > shortString {
		for _, row := range rows {
			dst = memory.Append(dst, data[starts[row]:][:lengths[row]])
		}
		return dst
	}
	at := len(dst)
	dst = slices.Grow(dst, len(rows)*shortString+piece)
	for _, row := range rows {
		from, end := starts[row], at+int(lengths[row])
		for ; at < end; at, from = at+piece, from+piece {
			*(*[piece]byte)(dst[at : at+piece : at+piece]) = [piece]byte(data[from : from+piece : from+piece])
		}
		at = end
	}
	return dst[:at]
}

func (c *heldColumn) appendWideNumerics(dst []byte, rows []int32) []byte {
	for _, row := range rows {
		if c.lanes[1].numbers[row] == packedScale {
			packed := c.data[c.lanes[0].numbers[row]:]
			_, size := numeric.Unpack(packed)
			dst = append(dst, packed[:size]...)
		}
	}
	return dst
}
