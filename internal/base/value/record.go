package value

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"pgsmj/internal/base/pgerr"
)

// A record is a 4-byte count of fields, then for each its type's OID and a part.

// The OIDs that all anonymous records, and their arrays, share.
const (
	RecordOID      OID = 2249
	recordArrayOID OID = 2287
)

var anonymousRecords sync.Map // of *Type, by a description of the fields

// RecordOf returns the type of anonymous records with the fields.
func RecordOf(fields []Field) *Type {
	var key strings.Builder
	for _, f := range fields {
		fmt.Fprintf(&key, "%q %p %d %p,", f.Name, f.Type, f.Typmod, f.Collation)
	}
	t := &Type{
		OID: RecordOID, Schema: "pg_catalog", Name: "record", SQLName: "record", Size: -1,
		Category: CompositeCategory, Fields: slices.Clone(fields),
	}
	t.Array = &Type{
		OID: recordArrayOID, Schema: t.Schema, Name: "_record", SQLName: "record[]", Size: -1,
		Category: ArrayCategory, Element: t,
	}
	DefineRecord(t)
	DefineArray(t.Array)
	known, _ := anonymousRecords.LoadOrStore(key.String(), t)
	return known.(*Type)
}

// DefineRecord gives t, a composite type whose Fields are set, its Codec.
func DefineRecord(t *Type) { t.Codec = recordCodec{t} }

// ReadRecord stores a record's fields in one row of the vectors, whose types must be the fields', or a domain's base
// type. A nil vector skips its field, and so does a short list. Bytes alias data.
func ReadRecord(data []byte, fields []*Vector, row int) {
	data = data[4:]
	for _, v := range fields {
		var part []byte
		part, data = cutField(data)
		if v != nil {
			readPart(v, row, part)
		}
	}
}

// cutField is cutPart for a record, where an OID comes first.
func cutField(data []byte) (part, rest []byte) { return cutPart(data[4:]) }

// AppendRecord appends the record that one row of the vectors makes.
func AppendRecord(dst []byte, fields []*Vector, row int) []byte {
	dst = appendInt32(dst, int32(len(fields)))
	for _, v := range fields {
		dst = appendPart(appendInt32(dst, int32(v.Type.OID)), v, row)
	}
	return dst
}

type recordCodec struct{ of *Type }

func (r recordCodec) ParseBinary(v *Vector, row int, data []byte) (err error) {
	if len(data) < 4 {
		return errShortMessage
	}
	if n := int32At(data, 0); int(n) != len(r.of.Fields) {
		return pgerr.New(pgerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", n, len(r.of.Fields))
	}
	c := borrowCell()
	defer c.release()
	c.buffer = append(c.buffer[:0], data[:4]...)
	rest := data[4:]
	for i, f := range r.of.Fields {
		if len(rest) < 4 {
			return errShortMessage
		}
		if oid := OID(int32At(rest, 0)); otherBuiltin(oid, f.Type) {
			return pgerr.New(pgerr.DatatypeMismatch, "binary data has type %d (%s) instead of expected %d (%s) in record column %d",
				oid, nativeName(oid), f.Type.OID, f.Type, i+1)
		}
		c.buffer = appendInt32(c.buffer, int32(f.Type.OID))
		rest, err = c.receive(f.Type, rest[4:])
		if err != nil {
			return err
		}
	}
	if len(rest) > 0 {
		return wrongByteCount(len(data), len(data)-len(rest))
	}
	v.Bytes[row] = c.received(data)
	return nil
}

func (r recordCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	c := borrowCell()
	defer c.release()
	dst = appendInt32(dst, int32(len(r.of.Fields)))
	rest := v.Bytes[row][4:]
	for _, f := range r.of.Fields {
		dst, rest = c.appendSent(appendInt32(dst, int32(f.Type.OID)), f.Type, rest[4:])
	}
	return dst
}

func (r recordCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	c := borrowCell()
	defer c.release()
	dst = append(dst, '(')
	rest := v.Bytes[row][4:]
	for i, f := range r.of.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		var part []byte
		part, rest = cutField(rest)
		if part != nil {
			dst = appendFieldText(dst, c.text(f.Type, part, s), `"\(),`)
		}
	}
	return append(dst, ')')
}

// appendFieldText appends a record's field or a range's bound, in quotes if it is empty or has a space or a special byte.
func appendFieldText(dst, text []byte, special string) []byte {
	needsQuotes := func(c byte) bool { return isContainerSpace(c) || strings.IndexByte(special, c) >= 0 }
	if len(text) > 0 && !slices.ContainsFunc(text, needsQuotes) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// cutFieldText undoes appendFieldText onto dst, up to one of the bytes in ends. rest is empty if it met none.
func cutFieldText(dst, text []byte, ends string) (field, rest []byte) {
	for quoted := false; len(text) > 0 && (quoted || strings.IndexByte(ends, text[0]) < 0); text = text[1:] {
		switch c := text[0]; {
		case len(text) > 1 && (c == '\\' || quoted && c == '"' && text[1] == '"'):
			dst, text = append(dst, text[1]), text[1:]
		case c == '"':
			quoted = !quoted
		default:
			dst = append(dst, c)
		}
	}
	return dst, text
}

func (r recordCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	malformed := func(detail string) error {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed record literal: "%s"`, text).WithDetail("%s", detail)
	}
	rest := trimContainerSpace(text)
	if len(rest) == 0 || rest[0] != '(' {
		return malformed("Missing left parenthesis.")
	}
	c := borrowCell()
	defer c.release()
	record := appendInt32(make([]byte, 0, len(text)+16*len(r.of.Fields)), int32(len(r.of.Fields)))
	rest = rest[1:]
	for i, f := range r.of.Fields {
		if i > 0 {
			if rest[0] != ',' {
				return malformed("Too few columns.")
			}
			rest = rest[1:]
		}
		record = appendInt32(record, int32(f.Type.OID))
		before := len(rest)
		c.buffer, rest = cutFieldText(c.buffer[:0], rest, ",)")
		switch len(rest) {
		case 0:
			return malformed("Unexpected end of input.")
		case before:
			record = appendInt32(record, -1)
		default:
			record, err = c.appendParsed(record, f.Type, c.buffer, s)
			if err != nil {
				return err
			}
		}
	}
	if len(rest) == 0 || rest[0] != ')' {
		return malformed("Too many columns.")
	}
	if len(trimContainerSpace(rest[1:])) > 0 {
		return malformed("Junk after right parenthesis.")
	}
	v.Bytes[row] = record
	return nil
}
