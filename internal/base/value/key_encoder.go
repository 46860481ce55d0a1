package value

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"pgsmj/internal/base/memory"
)

// KeyEncoder encodes batches under one Key. It is not safe for concurrent use.
type KeyEncoder struct {
	key    Key
	framed bool
	plain  *KeyEncoder // of a hashed key without its hash

	buffer       []byte
	starts, ends []int
	keys         [][]byte
	prefixes     []uint64
	rests        [][]byte
}

func (k Key) Encoder() *KeyEncoder {
	e := &KeyEncoder{key: k, framed: k.Comparator() != nil}
	if k.IsHashed() {
		e.plain = k.unhashed().Encoder()
	}
	return e
}

// Encode returns each row's key. They are valid until the next call.
func (e *KeyEncoder) Encode(b *Batch) [][]byte {
	e.starts, e.ends, e.keys = resized(e.starts, b.Rows), resized(e.ends, b.Rows), resized(e.keys, b.Rows)
	switch {
	case e.plain != nil:
		e.encodeHashed(b)
	case !slices.ContainsFunc(e.key, func(f KeyField) bool { return !f.isSimple(b.Columns[f.Column].Type) }):
		e.encodeColumns(b)
	default:
		e.encodeRows(b)
	}
	starts, ends := e.starts[:len(e.keys)], e.ends[:len(e.keys)]
	for row := range e.keys {
		e.keys[row] = e.buffer[starts[row]:ends[row]]
	}
	return e.keys
}

func (e *KeyEncoder) encodeRows(b *Batch) {
	e.buffer = e.buffer[:0]
	for row := range e.ends {
		e.starts[row] = len(e.buffer)
		e.buffer = e.Append(e.buffer, b, row)
		e.ends[row] = len(e.buffer)
	}
}

// Append appends one row's key to dst. The key must not be hashed.
func (e *KeyEncoder) Append(dst []byte, b *Batch, row int) []byte {
	for i := range e.key {
		f := &e.key[i]
		if !e.framed {
			dst = f.append(dst, b.Columns[f.Column], row)
			continue
		}
		at := len(dst)
		dst = f.append(append(dst, 0, 0, 0, 0), b.Columns[f.Column], row)
		binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	}
	return dst
}

// isSimple reports whether a field's key is no more than the value's own bytes, so that its size is known beforehand.
func (f *KeyField) isSimple(t *Type) bool {
	return f.Collator == nil && (t.Layout == IntLayout || t == UUID || t == Bpchar || t.keyFamily() == Text)
}

// encodeColumns is Append for simple fields, a column at a time. Each key first gets room for the most that it can need.
func (e *KeyEncoder) encodeColumns(b *Batch) {
	const mostAdded = 1 + 8 // by an integer, or by what encloses text
	clear(e.ends)
	for _, f := range e.key {
		v := b.Columns[f.Column]
		for row, text := range v.Bytes[:min(len(v.Bytes), b.Rows)] {
			if !v.Nulls[row] {
				e.ends[row] += len(text)
			}
		}
	}
	size, added := 0, mostAdded*len(e.key)
	for row, text := range e.ends {
		e.starts[row], e.ends[row] = size, size
		size += text + added
	}
	e.buffer = memory.Grow(e.buffer[:0], size)[:size]
	for i := range e.key {
		if f, v := &e.key[i], b.Columns[e.key[i].Column]; v.Type.Layout == IntLayout {
			f.putInts(e.buffer, e.ends, v)
		} else {
			f.putStrings(e.buffer, e.ends, v)
		}
	}
}

// putInts writes each row's field at that row's end, and moves the end past it.
func (f *KeyField) putInts(buffer []byte, ends []int, v *Vector) {
	flip, null := -Truth(f.Descending), f.null()
	ints, nulls := v.Ints[:len(ends)], v.Nulls[:len(ends)]
	for row, end := range ends {
		n := ints[row] ^ flip
		key, sign := buffer[end:end+9], n>>63
		size := (bits.Len64(uint64(n^sign)) + 7) >> 3
		key[0] = byte(0x80+size) ^ byte(sign)
		binary.BigEndian.PutUint64(key[1:], uint64(n)<<(-8*size&63))
		if nulls[row] {
			key[0], size = null, 0
		}
		ends[row] = end + 1 + size
	}
}

// putStrings is putInts for text and uuids.
func (f *KeyField) putStrings(buffer []byte, ends []int, v *Vector) {
	terminator, padded := int(Truth(v.Type != UUID)), v.Type == Bpchar
	texts, nulls := v.Bytes[:len(ends)], v.Nulls[:len(ends)]
	for row, end := range ends {
		if nulls[row] {
			buffer[end], ends[row] = f.null(), end+1
			continue
		}
		text := texts[row]
		if padded {
			text = TrimPadding(text)
		}
		key := buffer[end : end+len(text)+2]
		key[0], key[len(key)-1] = notNull, 0
		copy(key[1:], text)
		if f.Descending {
			invert(key)
		}
		ends[row] = end + 1 + len(text) + terminator
	}
}
