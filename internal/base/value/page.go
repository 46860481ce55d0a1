package value

import (
	"encoding/binary"
	"math"

	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// A page is up to BatchRows rows, packed a column at a time, so that packing and unpacking are short loops with few branches.
// It is a count of rows (2 bytes), the columns, and padding that lets any number be read with one load.
//
// A column is a count of NULLs and their rows (2 bytes each), and then its values as lanes. A lane has a number for each row:
// a width, a base (8 bytes), and each number's distance from the base in so many bytes. So 1000, 1003 and 900 take a
// byte each, and equal numbers none.
//
//	int, float   a lane
//	interval     lanes of microseconds, days and months
//	numeric      lanes of coefficients and scales. One that is too wide has the scale packedScale, and its packed form follows.
//	bytes        a lane of lengths, and the bytes
//
// Pages never outlive their query, so the form can change freely.
const (
	pagePadding = 8
	packedScale = -1
)

// PageRows returns how many rows a page has.
func PageRows(page []byte) int { return int(binary.LittleEndian.Uint16(page)) }

// PageReader unpacks pages. The zero value is ready to use. It is not safe for concurrent use.
type PageReader struct {
	lanes [3][]int64
}

// Read adds a page's rows to b. Bytes alias the page.
func (p *PageReader) Read(page []byte, b *Batch) {
	first := b.Rows
	b.Resize(first + PageRows(page))
	for i := range p.lanes {
		p.lanes[i] = resized(p.lanes[i], PageRows(page))
	}
	page = page[2:]
	for _, v := range b.Columns {
		page = p.readValues(readNulls(page, v.Nulls[first:]), v, first)
	}
}

func readNulls(src []byte, nulls []bool) []byte {
	clear(nulls)
	for range binary.LittleEndian.Uint16(src) {
		src = src[2:]
		nulls[binary.LittleEndian.Uint16(src)] = true
	}
	return src[2:]
}

func (p *PageReader) readValues(src []byte, v *Vector, first int) []byte {
	lane := p.lanes[0]
	switch v.Type.Layout {
	case IntLayout:
		src = readLane(src, v.Ints[first:])
	case FloatLayout:
		src = readLane(src, lane)
		for i, n := range lane {
			v.Floats[first+i] = math.Float64frombits(uint64(n))
		}
	case IntervalLayout:
		days, months := p.lanes[1], p.lanes[2]
		src = readLane(readLane(readLane(src, lane), days), months)
		for i, micros := range lane {
			v.Intervals[first+i] = datetime.Interval{Micros: micros, Days: int32(days[i]), Months: int32(months[i])}
		}
	case NumericLayout:
		src = readLane(readLane(src, lane), p.lanes[1])
		src = readNumerics(src, v.Numerics[first:], lane, p.lanes[1])
	case BytesLayout:
		src = readStrings(readLane(src, lane), v.Bytes[first:], lane)
	}
	return src
}

func readNumerics(src []byte, numerics []numeric.Numeric, coefficients, scales []int64) []byte {
	coefficients, scales = coefficients[:len(numerics)], scales[:len(numerics)]
	for i, scale := range scales {
		if scale >= 0 {
			numerics[i] = numeric.FromScaled(coefficients[i], int32(scale))
			continue
		}
		var size int
		numerics[i], size = numeric.Unpack(src)
		src = src[size:]
	}
	return src
}

func readStrings(src []byte, texts [][]byte, lengths []int64) []byte {
	texts = texts[:len(lengths)]
	var at int64
	for i, length := range lengths {
		end := at + length
		texts[i], at = src[at:end:end], end
	}
	return src[at:]
}

func readLane(src []byte, lane []int64) []byte {
	width, base := int(src[0]), int64(binary.LittleEndian.Uint64(src[1:]))
	at, mask := 1+8, uint64(1)<<(8*width)-1
	if width == 0 {
		for i := range lane {
			lane[i] = base
		}
		return src[at:]
	}
	for i := range lane {
		lane[i] = base + int64(binary.LittleEndian.Uint64(src[at:at+8:at+8])&mask)
		at += width
	}
	return src[at:]
}
