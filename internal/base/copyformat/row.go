package copyformat

import (
	"bytes"
	"errors"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// Field is one value of a row.
type Field struct {
	Data    []byte // UTF-8 text, or in binary just what was sent; nil for NULL
	Default bool
}

// Row is a row as it was read. It may be short of fields.
type Row struct {
	Line int64 // on which it ends; in binary, its number

	reader *Reader
	text   []byte // nil in binary, and if the line could not be read
	fields []Field
}

// Field returns the value for a column.
func (r *Row) Field(column int) (Field, error) {
	c, null := &r.reader.Columns[column], r.reader.Null
	if column >= len(r.fields) {
		return Field{}, r.Locate(badFormat(`missing data for column "%s"`, c.Name))
	}
	switch field := r.fields[column]; {
	case field.Default:
		return field, nil
	case c.ForceNotNull && field.Data == nil:
		return Field{Data: append([]byte{}, null...)}, nil
	case c.ForceNull && string(field.Data) == null:
		return Field{}, nil
	default:
		return field, nil
	}
}

// Quote returns a column's value as PostgreSQL's messages show it.
func (r *Row) Quote(column int) string {
	if field, _ := r.Field(column); field.Data != nil {
		return abridged(field.Data)
	}
	return "null input"
}

func abridged(text []byte) string {
	const most = 100
	if len(text) <= most {
		return `"` + string(text) + `"`
	}
	return `"` + strings.ToValidUTF8(string(text[:most]), "") + `..."`
}

// Locate returns an error as one that concerns the row. One that has no SQLSTATE, or has its place, stays as it is.
func (r *Row) Locate(err error) error {
	if r.text == nil {
		return r.locate(err, "")
	}
	return r.locate(err, ": "+abridged(r.text))
}

// LocateField is Locate for one of the row's values.
func (r *Row) LocateField(err error, column int) error {
	place := ", column " + r.reader.Columns[column].Name
	if r.reader.Format != Binary {
		place += ": " + r.Quote(column)
	}
	return r.locate(err, place)
}

func (r *Row) locate(err error, place string) error {
	known, ok := errors.AsType[*pgerr.Error](err)
	if !ok || known.Where != "" {
		return err
	}
	located := known.Within("COPY %s, line %d%s", r.reader.table, r.Line, place)
	if r.reader.Format != Binary && located.Hint == "" && strings.HasPrefix(string(located.Code), "22") {
		located.Hint = r.likelyCause(located.Code)
	}
	return located
}

const byteOrderMark = "\xEF\xBB\xBF"

// likelyCause returns a hint if the way that the file was saved probably caused an error in the row.
func (r *Row) likelyCause(code pgerr.Code) string {
	options, start := r.reader.Options, string(r.reader.start)
	switch {
	case len(start) > 1 && (start[:2] == "\xFF\xFE" || start[:2] == "\xFE\xFF" || (start[0] == 0) != (start[1] == 0)):
		return "The data looks like UTF-16, which COPY cannot read. Save it as UTF-8."
	case code == pgerr.CharacterNotInRepertoire && options.Encoding == nil && r.text == nil:
		return "If the data is not UTF-8, name its encoding, as in ENCODING 'WIN1252'."
	case start == byteOrderMark && r.Line == 1:
		return "The data starts with a byte order mark, which COPY takes for part of the first field. " +
			"Save it without one, or skip the first line with HEADER."
	case r.text != nil && len(r.text) == 0:
		return "The line is empty, and COPY reads it as a row."
	case len(options.Columns) < 2 || len(r.fields) == len(options.Columns):
		return ""
	}
	for _, other := range []struct{ delimiter, spelled string }{{";", "';'"}, {"\t", `E'\t'`}, {",", "','"}, {"|", "'|'"}} {
		if other.delimiter[0] != options.Delimiter && bytes.Count(r.text, []byte(other.delimiter)) == len(options.Columns)-1 {
			return "The fields seem to have another separator. Try DELIMITER " + other.spelled + "."
		}
	}
	return ""
}
