package adapter

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
	"pgsmj/internal/source"
)

// Cell is the place for one value. Its methods report whether a value fits, and keep no reference to it.
type Cell struct {
	vector *value.Vector
	row    int
	arena  *value.Arena
}

// inUTC is what values are read under, whatever the client's settings.
var inUTC = new(value.Settings)

// SetInt stores a value of a type that is held as an integer, or an integer as a numeric.
func (c Cell) SetInt(n int64) bool {
	if c.vector.Type == value.Numeric {
		return c.SetNumeric(numeric.FromInt(n))
	}
	c.vector.Ints[c.row] = n
	return true
}

// SetFloat stores a float.
func (c Cell) SetFloat(f float64) bool {
	c.vector.Floats[c.row] = f
	return true
}

// SetNumeric stores a numeric.
func (c Cell) SetNumeric(n numeric.Numeric) bool {
	c.vector.Numerics[c.row] = n
	return true
}

// SetBytes stores any bytes.
func (c Cell) SetBytes(b []byte) bool {
	c.vector.Bytes[c.row] = c.arena.Copy(b)
	return true
}

// SetText stores text, followed by some spaces.
func (c Cell) SetText(text []byte, padding int) bool {
	kept := c.arena.Alloc(len(text) + padding)
	for at := copy(kept, text); at < len(kept); at++ {
		kept[at] = ' '
	}
	c.vector.Bytes[c.row] = kept
	return value.CheckUTF8(text) == nil
}

// Parse stores the value that PostgreSQL would read from some text.
func (c Cell) Parse(text []byte) bool {
	t := c.vector.Type
	if t.Layout == value.BytesLayout {
		text = c.arena.Copy(text)
		if value.CheckUTF8(text) != nil {
			return false
		}
	}
	return t.Codec.ParseText(c.vector, c.row, text, inUTC) == nil
}

// Number is the Decode for an exact number, which a driver gives as an integer or as its digits.
func Number(to Cell, raw driver.Value) bool {
	switch raw := raw.(type) {
	case int64:
		return to.SetInt(raw)
	case []byte:
		return to.Parse(raw)
	}
	return false
}

// decoder turns a statement's rows into batches.
type decoder struct {
	statement
	raw     []driver.Value
	batch   *value.Batch
	scratch *value.Batch // one row, for the witnesses
	arena   value.Arena
}

func newDecoder(s statement, types []*value.Type) *decoder {
	d := &decoder{statement: s, raw: make([]driver.Value, max(1, len(types)+len(s.witnesses))), batch: value.NewBatch(types)}
	if s.witnesses != nil {
		d.scratch = value.NewBatch(lists.Map(s.witnesses, func(t term) *value.Type { return t.Type }))
		d.scratch.Extend()
	}
	return d
}

// fill reads the next rows into the batch. With the last of them, if any, it returns io.EOF.
func (d *decoder) fill(rows driver.Rows) error {
	d.batch.Rows = 0
	d.arena.Reset()
	defer d.batch.Trim()
	for size, mostRows := 0, value.MostRows(len(d.batch.Columns)); d.batch.Rows < mostRows && size < value.BatchBytes; {
		if err := rows.Next(d.raw); err != nil {
			return err
		}
		for i, raw := range d.raw[len(d.outputs):][:len(d.witnesses)] {
			if raw != nil && !d.witnesses[i].Decode(Cell{d.scratch.Columns[i], 0, &d.arena}, raw) {
				return d.misfit(d.witnesses[i], raw)
			}
		}
		row := d.batch.Extend()
		for i, v := range d.batch.Columns {
			v.Nulls[row] = d.raw[i] == nil
			if v.Nulls[row] {
				continue
			}
			if !d.outputs[i].Decode(Cell{v, row, &d.arena}, d.raw[i]) {
				return d.misfit(d.outputs[i], d.raw[i])
			}
		}
		size += value.RowSize(d.batch.Columns, row)
	}
	return nil
}

func (d *decoder) misfit(output term, raw driver.Value) error {
	shown, roomier := fmt.Sprint(raw), value.Text
	switch raw.(type) {
	case string, []byte:
		shown = fmt.Sprintf("%.60q", raw)
	}
	if value.CheckUTF8(spelled(raw)) != nil {
		roomier = value.Bytea
	}
	table := d.table
	if output.origin != nil { // The statement may read several.
		table = output.origin.Table
	}
	return pgerr.New(pgerr.DataException, `column "%s" of table "%s.%s" has a value that does not fit type %s`,
		output.name, table.Schema, table.Name, output.Type).
		WithDetail("The value is %s.", shown).
		WithHint("Read the column as another type, with --column-type %s=%s, or such values as NULL, with --source-misfits null.",
			source.ColumnPath(table.Source, table.Name, output.name), roomier)
}

// Texts runs a statement of pgsmj's own, and returns its rows as text. NULL is empty.
func Texts(ctx context.Context, c Conn, sql string) ([][]string, error) {
	rows, err := c.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	return ReadTexts(rows)
}

// ReadTexts is Texts for a statement that has been started.
func ReadTexts(rows driver.Rows) (all [][]string, err error) {
	defer rows.Close()
	raw := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(raw); err == nil; err = rows.Next(raw) {
		row := make([]string, len(raw))
		for i, v := range raw {
			if b, is := v.([]byte); is {
				row[i] = string(b)
			} else if v != nil {
				row[i] = fmt.Sprint(v)
			}
		}
		all = append(all, row)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return all, nil
}

// Groups divides rows into the stretches that agree on their first column, such as those of one index.
func Groups(rows [][]string) (groups [][][]string) {
	for start, end := 0, 1; end <= len(rows); end++ {
		if end == len(rows) || rows[end][0] != rows[start][0] {
			groups, start = append(groups, rows[start:end]), end
		}
	}
	return groups
}

// Across returns one column of some rows.
func Across(rows [][]string, column int) (texts []string) {
	for _, row := range rows {
		texts = append(texts, row[column])
	}
	return texts
}
