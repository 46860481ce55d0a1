package copyformat

import (
	"bufio"
	"errors"
	"io"

	"pgsmj/internal/base/value"
)

// Reader reads rows. Its errors say where in the data they are, as PostgreSQL's do.
type Reader struct {
	lines
	table  string
	binary *bufio.Reader
	data   []byte // the field being read

	// These hold the rows that have been read since Release.
	arena  value.Arena
	fields []Field
	held   int
}

// NewReader returns a reader of data that is meant for a table.
func NewReader(in io.Reader, table string, options *Options) *Reader {
	return &Reader{lines: lines{Options: options, in: in}, table: table}
}

// Next returns a row, which is valid until Release. After the last it returns io.EOF, having read all of the input.
func (r *Reader) Next() (Row, error) {
	if r.Format == Binary && r.binary == nil {
		if err := r.readBinaryHeader(); err != nil {
			return Row{}, err
		}
	}
	row := Row{reader: r}
	var err error
	if r.Format == Binary {
		err = r.readBinaryRow(&row)
	} else {
		err = r.readRow(&row)
	}
	row.Line = r.number
	if err != nil {
		return Row{}, row.Locate(err)
	}
	return row, nil
}

// Held returns about how many bytes Release would free.
func (r *Reader) Held() int { return r.held }

// Release ends the life of the rows read so far.
func (r *Reader) Release() {
	r.arena.Reset()
	clear(r.fields)
	r.fields, r.held = r.fields[:0], 0
}

// keep copies bytes for a row. The copy is never nil.
func (r *Reader) keep(data []byte) []byte {
	r.held += len(data)
	if len(data) == 0 {
		return []byte{}
	}
	return r.arena.Copy(data)
}

// add appends a field to the latest row.
func (r *Reader) add(row *Row, field Field) {
	const size = 32 // of a Field
	r.fields, r.held = append(r.fields, field), r.held+size
	row.fields = r.fields[len(r.fields)-len(row.fields)-1:]
}

func (r *Reader) readRow(row *Row) error {
	if r.number == 0 && r.Header != NoHeader {
		line, err := r.next()
		if r.Header == MatchHeader && (err == nil || errors.Is(err, io.EOF)) {
			row.text = r.keep(line)
			err = r.matchHeader(row)
		}
		if err != nil {
			return err
		}
		row.text, row.fields = nil, nil
	}
	line, err := r.next()
	if err != nil {
		return err
	}
	row.text = r.keep(line)
	if count, err := r.split(row); err != nil || count <= len(r.Columns) {
		return err
	}
	return badFormat("extra data after last expected column")
}

func (r *Reader) matchHeader(row *Row) error {
	count, err := r.split(row)
	if err != nil {
		return err
	}
	if count != len(r.Columns) {
		return badFormat("wrong number of fields in header line: got %d, expected %d", count, len(r.Columns))
	}
	for i, field := range row.fields {
		const mismatch = `column name mismatch in header line field %d: got `
		switch name := r.Columns[i].Name; {
		case field.Data == nil:
			return badFormat(mismatch+`null value ("%s"), expected "%s"`, i+1, r.Null, name)
		case string(field.Data) != name:
			return badFormat(mismatch+`"%s", expected "%s"`, i+1, field.Data, name)
		}
	}
	return nil
}
