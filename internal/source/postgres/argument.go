package postgres

import (
	"encoding/binary"
	"fmt"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// An argument travels as its text, in the portable form. PostgreSQL cannot read the text of an anonymous record, so one
// travels as a text[] of its fields, and an array of them as a text[] of those; the statement puts them together again.

func isRecord(t *value.Type) bool { return t.OID == value.RecordOID }

func holdsRecords(t *value.Type) bool { return isRecord(t) || t.Element != nil && isRecord(t.Element) }

// read writes the SQL that turns the text of an argument into its value.
func (w *writer) read(text string, t *value.Type) string {
	parts := "(" + text + "::pg_catalog.text[])"
	var sql string
	switch {
	case t == value.Unknown:
		return text
	case !holdsRecords(t):
		return w.cast(text, t)
	case isRecord(t):
		w.RefuseIf(t.Opaque(), "cannot be given a record whose fields are unknown")
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = w.read(fmt.Sprintf("%s[%d]", parts, i+1), f.Type) + " AS " + algebra.QuoteName(f.Name)
		}
		// Unlike ROW, this keeps the fields' names; unlike a bare r, it cannot mean a field.
		sql = "(SELECT COALESCE(r.*) FROM (SELECT " + strings.Join(fields, ", ") + ") r)"
	default:
		sql = "ARRAY(SELECT " + w.read("part", t.Element) + " FROM pg_catalog.unnest(" + parts + ") part)"
	}
	return "CASE WHEN " + text + " IS NOT NULL THEN " + sql + " END"
}

// appendArgument appends the text of a value that is not null.
func appendArgument(dst []byte, v *value.Vector, row int) ([]byte, error) {
	if !holdsRecords(v.Type) {
		return v.AppendText(dst, row, portable), nil
	}
	texts := &value.Vector{Type: value.Text}
	var err error
	add := func(part *value.Vector, at int) {
		d := value.Datum{Null: part.Nulls[at]}
		if !d.Null && err == nil {
			d.Bytes, err = appendArgument(nil, part, at)
		}
		texts.Resize(texts.Len() + 1)
		texts.Set(texts.Len()-1, d)
	}
	if isRecord(v.Type) {
		fields := make([]*value.Vector, len(v.Type.Fields))
		for i, f := range v.Type.Fields {
			fields[i] = value.NewVector(f.Type.Underlying(), 1)
		}
		value.ReadRecord(v.Bytes[row], fields, 0)
		for _, field := range fields {
			add(field, 0)
		}
	} else {
		elements := &value.Vector{Type: v.Type.Element}
		if dims := value.ReadArray(v.Bytes[row], elements); len(dims) > 1 || len(dims) == 1 && dims[0].Lower != 1 {
			return nil, pgerr.Unsupported("this function on an array of records that is not a plain list")
		}
		for i := range elements.Len() {
			add(elements, i)
		}
	}
	var dims []value.Dimension
	if texts.Len() > 0 {
		dims = []value.Dimension{{Length: int32(texts.Len()), Lower: 1}}
	}
	list := &value.Vector{Type: value.Text.Array, Bytes: [][]byte{value.AppendArray(nil, dims, texts)}}
	return list.AppendText(dst, 0, portable), err
}

// appendParameter appends the binary form of a text[] that holds some rows of v, or as many NULLs if v is nil.
func appendParameter(dst []byte, v *value.Vector, rows []int32) (_ []byte, err error) {
	// one dimension, a flag for NULLs, the elements' type, their number and the lower bound
	for _, word := range [...]uint32{1, 1, uint32(value.Text.OID), uint32(len(rows)), 1} {
		dst = binary.BigEndian.AppendUint32(dst, word)
	}
	for _, row := range rows {
		dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
		if v == nil || v.Nulls[row] {
			continue
		}
		start := len(dst)
		dst, err = appendArgument(dst, v, int(row))
		if err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}
