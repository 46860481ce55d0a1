package value

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"pgsmj/internal/base/pgerr"
)

// A container is an array or a record. It is held in PostgreSQL's binary form, where each part, an element or a field, is
// a 4-byte length (-1 for NULL) and then the value's own binary form. A part of opaque type is its text instead.
//
// A container has been checked by the time it is in a Vector, so reading one cannot fail. Its Type says what the parts
// are: the OIDs inside it are corrected only on output, and so relabelling a container copies nothing.
const nullPart = 0xFFFFFFFF

var errShortMessage = pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")

// IsArray reports whether t's values can be given to ReadArray.
func (t *Type) IsArray() bool {
	_, is := t.Codec.(arrayCodec)
	return is
}

// IsRecord reports whether t's values can be given to ReadRecord.
func (t *Type) IsRecord() bool {
	_, is := t.Codec.(recordCodec)
	return is
}

// HasBinary reports whether t has a Codec whose binary form is PostgreSQL's: nothing in it is opaque.
func (t *Type) HasBinary() bool { return !t.Holds((*Type).Opaque) }

// ReadsInput reports whether t's Codec reads any text as PostgreSQL does. Otherwise it can be trusted only with what a source
// wrote, because t has an opaque part, a domain's constraints to check, or a field's modifier to apply.
func (t *Type) ReadsInput() bool {
	constrained := func(f Field) bool { return f.Type.Base != nil || f.Typmod != NoTypmod }
	return !t.Holds(func(t *Type) bool {
		return t.Opaque() || t.IsArray() && t.Element.Base != nil || slices.ContainsFunc(t.Fields, constrained)
	})
}

// Alike reports whether a value of one type is also a value of the other, ordered in the same way: they differ at most in
// domains, and in the names of records and their fields.
func (t *Type) Alike(other *Type) bool {
	t, other = t.Underlying(), other.Underlying()
	switch {
	case t.IsArray() && other.IsArray():
		return t.Element.Alike(other.Element)
	case t.IsRecord() && other.IsRecord():
		return slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Type.Alike(b.Type) && a.sharesCollation(b) })
	}
	return t == other
}

// Holds reports whether t, or the type of a part of it at any depth, passes a test. It looks through domains.
func (t *Type) Holds(test func(*Type) bool) bool {
	t = t.Underlying()
	if test(t) {
		return true
	}
	for _, f := range t.Fields {
		if f.Type.Holds(test) {
			return true
		}
	}
	return t.IsArray() && t.Element.Holds(test)
}

func int32At(data []byte, at int) int32 { return int32(binary.BigEndian.Uint32(data[at:])) }

func appendInt32(dst []byte, n int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// cutPart splits the first part from the rest. It is nil for NULL.
func cutPart(data []byte) (part, rest []byte) {
	end := 4 + int(int32At(data, 0))
	if end < 4 {
		return nil, data[4:]
	}
	return data[4:end:end], data[end:]
}

// readPart stores a part in v.
func readPart(v *Vector, row int, part []byte) {
	v.Nulls[row] = part == nil
	if part == nil {
		return
	}
	switch codec := v.Type.TrustingCodec().(type) {
	case nil, textCodec, arrayCodec, recordCodec, rangeCodec, multirangeCodec, networkCodec, *enumCodec:
		v.Bytes[row] = part
	default:
		_ = codec.ParseBinary(v, row, part)
	}
}

// appendPart appends one of v's values as a part.
func appendPart(dst []byte, v *Vector, row int) []byte {
	dst = binary.BigEndian.AppendUint32(dst, nullPart)
	if v.Nulls[row] {
		return dst
	}
	start := len(dst)
	if v.Type.Opaque() {
		dst = append(dst, v.Bytes[row]...)
	} else {
		dst = v.Type.Codec.AppendBinary(dst, v, row)
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// cell is scratch space for one part of any type. Codecs are shared by goroutines, so they borrow cells from a pool.
type cell struct {
	Vector
	buffer []byte
}

var cells = sync.Pool{New: func() any {
	c := new(cell)
	for _, t := range []*Type{Int8, Float8, Numeric, Interval, Text} {
		c.Type = t
		c.Resize(1)
	}
	return c
}}

func borrowCell() *cell { return cells.Get().(*cell) }

func (c *cell) release() {
	c.Bytes[0] = nil
	cells.Put(c)
}

// load makes the cell a vector whose only row is a part.
func (c *cell) load(t *Type, part []byte) *Vector {
	c.Type = t.Underlying()
	readPart(&c.Vector, 0, part)
	return &c.Vector
}

// text returns the text of a part that is not NULL. It is valid until the cell is next used.
func (c *cell) text(t *Type, part []byte, s *Settings) []byte {
	c.buffer = c.load(t, part).AppendText(c.buffer[:0], 0, s)
	return c.buffer
}

// appendParsed appends the part that text stands for.
func (c *cell) appendParsed(dst []byte, t *Type, text []byte, s *Settings) ([]byte, error) {
	c.Type, c.Nulls[0], c.Bytes[0] = t.Underlying(), false, text
	if !c.Type.Opaque() {
		if err := c.Type.Codec.ParseText(&c.Vector, 0, text, s); err != nil {
			return nil, err
		}
	}
	return appendPart(dst, &c.Vector, 0), nil
}

// receive checks the first part of data, which may come from a client, and adds its usual form to the cell's buffer.
func (c *cell) receive(t *Type, data []byte) (rest []byte, err error) {
	if len(data) < 4 {
		return nil, errShortMessage
	}
	if size := int(int32At(data, 0)); size < -1 || size > len(data)-4 {
		return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
	}
	part, rest := cutPart(data)
	c.Type, c.Nulls[0], c.Bytes[0] = t.Underlying(), part == nil, part
	if part != nil {
		if c.Type.Category == StringCategory || c.Type.Category == EnumCategory {
			err = CheckUTF8(part)
		}
		if err == nil && !c.Type.Opaque() {
			err = c.Type.Codec.ParseBinary(&c.Vector, 0, part)
		}
		if err != nil {
			return nil, err
		}
	}
	c.buffer = appendPart(c.buffer, &c.Vector, 0)
	return rest, nil
}

// received returns the container in the cell's buffer: data itself if that is the same, as a source's is, and otherwise a copy.
func (c *cell) received(data []byte) []byte {
	if bytes.Equal(c.buffer, data) {
		return data
	}
	return bytes.Clone(c.buffer)
}

// appendSent appends the first part of data, with the OIDs inside it replaced by those of t's own parts.
func (c *cell) appendSent(dst []byte, t *Type, data []byte) (_, rest []byte) {
	part, rest := cutPart(data)
	t = t.Underlying()
	if t.IsArray() || t.IsRecord() {
		return appendPart(dst, c.load(t, part), 0), rest
	}
	return append(dst, data[:len(data)-len(rest)]...), rest
}

func isContainerSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func trimContainerSpace(text []byte) []byte {
	for len(text) > 0 && isContainerSpace(text[0]) {
		text = text[1:]
	}
	return text
}
