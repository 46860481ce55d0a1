package stored

import (
	"encoding/binary"
	"fmt"
	"slices"

	"pgsmj/spillstore"
)

// pageBytes is the size of a page of the index.
const pageBytes = 16 << 10

// span is a block's bounds.
type span struct{ low, high []byte }

type index struct {
	version byte
	isText  []byte // for each column
	blocks  int
	pages   int
	spans   []byte // that are in no page, as stored
}

func (x *index) add(s span) {
	for _, b := range [][]byte{s.low, s.high} {
		x.spans = append(append(x.spans, byte(len(b))), b...)
	}
	x.blocks++
}

// each gives visit each block's number and bounds, which are valid during the call, for as long as it asks for more.
func (x *index) each(volume blockGetter, visit func(number uint32, bounds span) (more bool)) (err error) {
	var buffer []byte
	number := 0
	for page := 0; page <= x.pages; page++ {
		spans := x.spans
		if page < x.pages {
			buffer, err = volume.Get(firstPage+uint32(page), buffer)
			if err != nil {
				return err
			}
			spans = buffer
		}
		for len(spans) > 0 {
			var bounds span
			bounds.low, spans = cutBound(spans)
			bounds.high, spans = cutBound(spans)
			number++
			if bounds.high == nil || number > x.blocks {
				return spillstore.ErrDamaged
			}
			if !visit(uint32(number), bounds) {
				return nil
			}
		}
	}
	if number != x.blocks {
		return spillstore.ErrDamaged
	}
	return nil
}

// cutBound splits off the first of some bounds. Both results are nil if it is not whole.
func cutBound(spans []byte) (bound, rest []byte) {
	if len(spans) == 0 || int(spans[0]) >= len(spans) {
		return nil, nil
	}
	end := 1 + int(spans[0])
	return spans[1:end], spans[end:]
}

func (x *index) encode() []byte {
	data := append(binary.AppendUvarint([]byte{x.version}, uint64(len(x.isText))), x.isText...)
	data = binary.AppendUvarint(data, uint64(x.blocks))
	if x.version > 1 {
		data = binary.AppendUvarint(data, uint64(x.pages))
	}
	return append(data, x.spans...)
}

// decodeIndex reads block 0. The bounds are checked as they are used.
func decodeIndex(data []byte, columns int) (*index, error) {
	switch {
	case len(data) == 0 || data[0] == 0:
		return nil, spillstore.ErrDamaged
	case data[0] > newestVersion:
		return nil, fmt.Errorf("it has format version %d, and this pgsmj reads up to %d", data[0], newestVersion)
	}
	x := &index{version: data[0]}
	var ok bool
	x.isText, data, ok = cut(data[1:])
	if ok {
		x.blocks, x.spans, ok = cutCount(data)
	}
	if ok && x.version > 1 {
		x.pages, x.spans, ok = cutCount(x.spans)
	}
	if !ok || len(x.isText) != columns || slices.ContainsFunc(x.isText, func(b byte) bool { return b > 1 }) {
		return nil, spillstore.ErrDamaged
	}
	return x, nil
}

func cutCount(data []byte) (count int, rest []byte, ok bool) {
	n, size := binary.Uvarint(data)
	if size <= 0 || n >= firstPage {
		return 0, nil, false
	}
	return int(n), data[size:], true
}
