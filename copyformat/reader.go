package copyformat

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"pgsmj/pgerr"
)

// Field is one value of a row: in UTF-8 text, or in binary just as it was sent.
type Field struct {
	Data          []byte
	Null, Default bool
}

// Reader reads rows, and holds one at a time. Its errors say where in the data they are, as PostgreSQL's do.
type Reader struct {
	lines
	table  string
	binary *bufio.Reader

	line   []byte // nil while it is being read, and in binary
	fields []Field
	count  int    // of the line's fields
	data   []byte // behind the fields
}

// NewReader returns a reader of data that is meant for a table.
func NewReader(in io.Reader, table string, options *Options) *Reader {
	return &Reader{lines: lines{Options: options, in: in}, table: table}
}

// Next moves to the next row. After the last it returns io.EOF, having read all of the input.
func (r *Reader) Next() error {
	if r.Format != Binary {
		return r.InRow(r.readRow())
	}
	if r.binary == nil {
		if err := r.readBinaryHeader(); err != nil {
			return err
		}
	}
	return r.InRow(r.readBinaryRow())
}

func (r *Reader) readRow() (err error) {
	if r.number == 0 && r.Header != NoHeader {
		if r.line, err = r.next(); r.Header == MatchHeader && (err == nil || errors.Is(err, io.EOF)) {
			err = r.matchHeader()
		}
		if err != nil {
			return err
		}
	}
	if r.line, err = r.next(); err != nil {
		return err
	}
	if err := r.split(); err != nil || r.count <= len(r.Columns) {
		return err
	}
	return badFormat("extra data after last expected column")
}

func (r *Reader) matchHeader() error {
	if r.line == nil {
		r.line = []byte{}
	}
	if err := r.split(); err != nil {
		return err
	}
	if r.count != len(r.Columns) {
		return badFormat("wrong number of fields in header line: got %d, expected %d", r.count, len(r.Columns))
	}
	for i, field := range r.fields {
		const mismatch = `column name mismatch in header line field %d: got `
		switch name := r.Columns[i].Name; {
		case field.Null:
			return badFormat(mismatch+`null value ("%s"), expected "%s"`, i+1, r.Null, name)
		case string(field.Data) != name:
			return badFormat(mismatch+`"%s", expected "%s"`, i+1, field.Data, name)
		}
	}
	return nil
}

// Field returns the row's value for a column, valid until Next. It fails if the row is too short.
func (r *Reader) Field(column int) (Field, error) {
	c := &r.Columns[column]
	if column >= len(r.fields) {
		return Field{}, r.InRow(badFormat(`missing data for column "%s"`, c.Name))
	}
	switch field := r.fields[column]; {
	case field.Null && c.ForceNotNull:
		return Field{Data: []byte(r.Null)}, nil
	case c.ForceNull && !field.Default && string(field.Data) == r.Null:
		return Field{Null: true}, nil
	default:
		return field, nil
	}
}

// Line returns the number of the current line, or in binary of the row.
func (r *Reader) Line() int64 { return r.number }

// InRow returns an error as one that concerns the current row. One that has no SQLSTATE, or has its place, stays as it is.
func (r *Reader) InRow(err error) error {
	if r.line == nil {
		return r.locate(err, "", nil)
	}
	return r.locate(err, "", r.line)
}

// InField is InRow for one of the row's values.
func (r *Reader) InField(err error, column int) error {
	place := ", column " + r.Columns[column].Name
	if r.Format == Binary {
		return r.locate(err, place, nil)
	}
	if field, _ := r.Field(column); !field.Null {
		return r.locate(err, place, field.Data)
	}
	return r.locate(err, place+": null input", nil)
}

func (r *Reader) locate(err error, place string, text []byte) error {
	if err == nil {
		return nil
	}
	known, ok := errors.AsType[*pgerr.Error](err)
	if !ok || known.Where != "" {
		return err
	}
	if text != nil {
		place += `: "` + Abridge(text) + `"`
	}
	located := known.Within("COPY %s, line %d%s", r.table, r.number, place)
	if r.Format != Binary && located.Hint == "" && strings.HasPrefix(string(located.Code), "22") {
		located.Hint = r.suspicion(located, r.line)
	}
	return located
}

// Abridge returns as much of some data as PostgreSQL quotes in a message.
func Abridge(text []byte) string {
	const most = 100
	if len(text) <= most {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:most]), "") + "..."
}
