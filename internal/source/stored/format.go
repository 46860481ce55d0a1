// Package stored keeps a materialized view's rows as a sorted run, and reads back the part of it that a query needs.
//
// A run is the blocks of one volume. Blocks 1 and up hold the rows in order, a column at a time, so that a query decodes only the
// columns that it reads:
//
//	rows (uvarint), then for each column its size (uvarint) and its values
//
// A value is packed as in value.AppendRow. One whose type a source defines is its text, packed as a string, since the source may
// change the type. Block 0 is the index:
//
//	version (1 byte), columns (uvarint), a byte for each that is 1 if it is text, blocks (uvarint),
//	then for each block its low and its high bound, each a length (1 byte) and as many bytes
//
// The bounds are of the first key column: the first bytes of its value.Key in the block's first and last row. Cutting keys short
// keeps their order, but may make two equal, so a comparison with a bound is never strict.
//
// What value packs, and its keys, are thus stored formats too. The run in integration/testdata holds them to that.
package stored

import (
	"encoding/binary"
	"fmt"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const (
	// version is the newest format that this release reads, and the one that it writes.
	version = 1

	indexBlock = 0
	// blockBytes is small enough to read for one row, and makes the index a thousandth of the run.
	blockBytes = 64 << 10
	boundBytes = 32
)

// textSettings are those that text is written and read under.
var textSettings = &value.Settings{ExtraFloatDigits: 1}

func isStoredAsText(t *value.Type) bool {
	return t.Holds(func(t *value.Type) bool { return t.Opaque() || t.OID >= value.FirstUserOID })
}

// IsKey reports whether a run can be sorted by a type: its order must never change, and be that of its keys' bytes.
func IsKey(t *value.Type) bool {
	return !isStoredAsText(t) && (t.Layout != value.BytesLayout || t.Comparable(value.Text) || t == value.Bpchar || t == value.Bytea || t == value.UUID)
}

func bound(key []byte) []byte { return key[:min(len(key), boundBytes)] }

// keys encodes the values of one column.
type keys struct{ encoder *value.KeyEncoder }

func newKeys() keys { return keys{value.Key{{}}.Encoder()} }

// of returns each row's key. They are valid until the next call.
func (k keys) of(v *value.Vector) [][]byte {
	return k.encoder.Encode(&value.Batch{Rows: v.Len(), Columns: []*value.Vector{v}})
}

// span is a block's bounds.
type span struct{ low, high []byte }

type index struct {
	isText []byte // for each column
	blocks int
	spans  []byte // as stored
}

func (x *index) add(s span) {
	for _, b := range [][]byte{s.low, s.high} {
		x.spans = append(append(x.spans, byte(len(b))), b...)
	}
	x.blocks++
}

// all yields each block's number and bounds.
func (x *index) all(yield func(uint32, span) bool) {
	rest := x.spans
	next := func() (b []byte) {
		end := 1 + int(rest[0])
		b, rest = rest[1:end], rest[end:]
		return b
	}
	for number := 1; number <= x.blocks && yield(uint32(number), span{next(), next()}); number++ {
	}
}

func (x *index) encode() []byte {
	data := append(binary.AppendUvarint([]byte{version}, uint64(len(x.isText))), x.isText...)
	return append(binary.AppendUvarint(data, uint64(x.blocks)), x.spans...)
}

// isWhole reports whether the index has just the bounds of its blocks, and says of each column whether it is text.
func (x *index) isWhole() bool {
	bounds, at := 0, 0
	for ; at < len(x.spans); bounds++ {
		at += 1 + int(x.spans[at])
	}
	return at == len(x.spans) && bounds == 2*x.blocks && !slices.ContainsFunc(x.isText, func(b byte) bool { return b > 1 })
}

func decodeIndex(data []byte, columns int) (*index, error) {
	if len(data) == 0 || data[0] == 0 {
		return nil, spillstore.ErrDamaged
	} else if data[0] > version {
		return nil, fmt.Errorf("it has format version %d, and this pgsmj reads up to %d", data[0], version)
	}
	isText, data, ok := cut(data[1:])
	blocks, size := binary.Uvarint(data)
	if !ok || len(isText) != columns || size <= 0 || blocks > uint64(len(data)) {
		return nil, spillstore.ErrDamaged
	}
	x := &index{isText: isText, blocks: int(blocks), spans: data[size:]}
	if !x.isWhole() {
		return nil, spillstore.ErrDamaged
	}
	return x, nil
}

// cut splits off what follows a size, and reports whether there is that much.
func cut(data []byte) (part, rest []byte, ok bool) {
	length, start := binary.Uvarint(data)
	if start <= 0 || length > uint64(len(data)-start) {
		return nil, nil, false
	}
	end := start + int(length)
	return data[start:end:end], data[end:], true
}
