// Package stored keeps a materialized view's rows as a sorted run, and reads back the part of it that a query needs.
//
// A run is the blocks of one volume. Blocks 1 and up hold the rows in order, a column at a time, so that a query decodes only the
// columns that it reads:
//
//	rows (uvarint), then for each column its size (uvarint) and its values
//
// A value is packed as in value.AppendRow. One whose type a source defines is its text, packed as a string, since the source may
// change the type. So is a network address. Block 0 is the index:
//
//	version (1 byte), columns (uvarint), a byte for each that is 1 if it is text, blocks (uvarint),
//	in version 2 pages (uvarint), then for each block its low and its high bound, each a length (1 byte) and as many bytes
//
// The bounds of a long run's earlier blocks are in pages, which are the blocks from firstPage on, and block 0 has only the rest. So
// only a page of the index is in memory at a time. A run is of version 1 unless it has pages, or a block that its volume keeps in segments.
//
// The bounds are of the first key column: the first bytes of its value.Key in the block's first and last row. Cutting keys short
// keeps their order, but may make two equal, so a comparison with a bound is never strict.
//
// What value packs, and its keys, are thus stored formats too. The run in integration/testdata holds them to that.
package stored

import (
	"encoding/binary"

	"pgsmj/internal/base/value"
)

const (
	// newestVersion is the newest format that this release reads.
	newestVersion = 2

	indexBlock = 0
	firstPage  = 1 << 31
	// blockBytes is small enough to read for one row, and makes the index a thousandth of the run.
	blockBytes = 64 << 10
	boundBytes = 32
)

// textSettings are those that text is written and read under.
var textSettings = &value.Settings{ExtraFloatDigits: 1}

func isStoredAsText(t *value.Type) bool {
	return t.Holds(func(t *value.Type) bool {
		return t.Opaque() || t.OID >= value.FirstUserOID || t == value.Inet || t == value.CIDR
	})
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

// cut splits off what follows a size, and reports whether there is that much.
func cut(data []byte) (part, rest []byte, ok bool) {
	length, start := binary.Uvarint(data)
	if start <= 0 || length > uint64(len(data)-start) {
		return nil, nil, false
	}
	end := start + int(length)
	return data[start:end:end], data[end:], true
}
