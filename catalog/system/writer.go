package system

import (
	"cmp"
	"context"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Writer collects a relation's rows, by column name:
//
//	w.Row().OID("oid", 2200).Text("nspname", "public")
//
// A column that the query does not read is ignored. One that is not written is NULL or, if it cannot be, zero. Errors are
// sticky, and end the scan once the rows have been written.
type Writer struct {
	ctx        context.Context
	table      *algebra.Table
	attributes []*algebra.Attribute
	emit       func(*value.Batch) error

	batch *value.Batch
	blank []value.Datum
	arena value.Arena
	err   error
}

func newWriter(ctx context.Context, table *algebra.Table, attributes []*algebra.Attribute, emit func(*value.Batch) error) *Writer {
	w := &Writer{ctx: ctx, table: table, attributes: attributes, emit: emit, batch: new(value.Batch)}
	for _, a := range attributes {
		blank := value.Datum{Null: !a.NotNull}
		switch {
		case a == builtin.TableOID:
			blank.Int = int64(table.OID)
		case a.Type.IsArray():
			blank.Bytes = value.AppendArray(nil, nil, &value.Vector{Type: a.Type.Element})
		case a.Type.Name == "xid":
			blank.Bytes = []byte("0")
		}
		w.blank, w.batch.Columns = append(w.blank, blank), append(w.batch.Columns, &value.Vector{Type: a.Type})
	}
	return w
}

// Row starts a row.
func (w *Writer) Row() *Writer {
	if w.batch.Rows == value.BatchRows {
		w.flush()
	}
	row := w.batch.Extend()
	for i, v := range w.batch.Columns {
		v.Set(row, w.blank[i])
	}
	return w
}

func (w *Writer) flush() {
	w.err = cmp.Or(w.err, context.Cause(w.ctx))
	if w.err == nil && w.batch.Rows > 0 {
		w.batch.Trim()
		w.err = w.emit(w.batch)
	}
	w.batch.Rows = 0
	w.arena.Reset()
}

// column returns the vector to store a value of the current row in, or nil if the query does not read it.
func (w *Writer) column(name string) *value.Vector {
	for i, a := range w.attributes {
		if a.Name == name {
			w.batch.Columns[i].Nulls[w.batch.Rows-1] = false
			return w.batch.Columns[i]
		}
	}
	if len(w.attributes) > len(w.table.Attributes) { // Every column is read, tableoid too.
		w.err = pgerr.Bug("%s has no column %s", w.table.Name, name)
	}
	return nil
}

// wants reports whether the query reads a column, for values that cost something to find.
func (w *Writer) wants(name string) bool {
	return slices.ContainsFunc(w.attributes, func(a *algebra.Attribute) bool { return a.Name == name })
}

// Int writes an integer, a "char" or a timestamp.
func (w *Writer) Int(name string, n int64) *Writer {
	if v := w.column(name); v != nil {
		v.Ints[w.batch.Rows-1] = n
	}
	return w
}

// OID writes an OID or a reference.
func (w *Writer) OID(name string, oid value.OID) *Writer { return w.Int(name, int64(oid)) }

// Bool writes a truth value.
func (w *Writer) Bool(name string, b bool) *Writer { return w.Int(name, value.Truth(b)) }

// Text writes a string, or the text of an opaque value.
func (w *Writer) Text(name, text string) *Writer {
	if v := w.column(name); v != nil {
		v.Bytes[w.batch.Rows-1] = append(w.arena.Alloc(len(text))[:0], text...)
	}
	return w
}

// TextOrNull is Text, with NULL for the empty string.
func (w *Writer) TextOrNull(name, text string) *Writer {
	if text == "" {
		return w
	}
	return w.Text(name, text)
}

func (w *Writer) letter(name string, c byte) *Writer { return w.Int(name, int64(c)) }

func (w *Writer) count(name string, n int) *Writer { return w.Int(name, int64(n)) }

func (w *Writer) float(name string, f float64) *Writer {
	if v := w.column(name); v != nil {
		v.Floats[w.batch.Rows-1] = float64(float32(f))
	}
	return w
}

// yesNo writes information_schema's kind of truth value.
func (w *Writer) yesNo(name string, b bool) *Writer {
	return w.Text(name, [...]string{"NO", "YES"}[value.Truth(b)])
}

// Array writes an array or a vector. No elements leave it NULL, if it can be.
func (w *Writer) Array(name string, elements []value.Datum) *Writer {
	if len(elements) == 0 {
		return w
	}
	return w.List(name, elements)
}

// List writes an array that may be empty.
func (w *Writer) List(name string, elements []value.Datum) *Writer {
	if v := w.column(name); v != nil {
		v.Bytes[w.batch.Rows-1] = arrayOf(v.Type, elements)
	}
	return w
}

func arrayOf(t *value.Type, elements []value.Datum) []byte {
	items := value.NewVector(t.Element, len(elements))
	for i, d := range elements {
		items.Set(i, d)
	}
	return value.AppendArray(nil, []value.Dimension{{Length: int32(len(elements)), Lower: int32(value.Truth(!t.IsVector()))}}, items)
}

// Numbers returns integers as the elements of an array.
func Numbers[T int16 | byte | value.OID](numbers []T) []value.Datum {
	return lists.Map(numbers, func(n T) value.Datum { return value.Datum{Int: int64(n)} })
}

// Texts returns strings as the elements of an array.
func Texts(list []string) []value.Datum { return lists.Map(list, text) }
