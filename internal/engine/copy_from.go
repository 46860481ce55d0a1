package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/copyformat"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
)

// Intake reads the data of a COPY FROM into a temporary table.
//
// PostgreSQL converts one value at a time. Here a value is parsed at once, but meets its type modifier and its domain
// later, with its batch. So each failure is traced back to the first row, and the first value in it, that is at fault.
type Intake struct {
	Skipped int // rows, under ON_ERROR ignore

	loader   *Loader
	transfer *bind.Transfer
	notify   func(*pgerr.Error)
	programs map[*algebra.Expr]*eval.Program

	emit  func(*value.Batch) error
	batch *value.Batch
	rows  []copyformat.Row // that the batch was made from
}

// Intake prepares a COPY FROM. notify is told of each skipped row, if the options ask. ctx must last until Read returns.
func (c *Client) Intake(
	ctx context.Context, transfer *bind.Transfer, options *Options, notify func(*pgerr.Error),
) (*Intake, error) {
	var columns []string
	for _, a := range transfer.Attributes {
		columns = append(columns, a.Name)
	}
	loader, err := c.Loader(ctx, transfer.Name, columns, options)
	if err != nil {
		return nil, err
	}
	return &Intake{
		loader: loader, transfer: transfer, notify: notify,
		programs: map[*algebra.Expr]*eval.Program{}, batch: value.NewBatch(loader.Types),
	}, nil
}

// Read adds all of the rows and returns their number, or else adds none.
func (in *Intake) Read(data io.Reader) (int, error) {
	reader := copyformat.NewReader(data, in.loader.Table.Name, &in.transfer.Options)
	err := in.loader.Load(func(emit func(*value.Batch) error) error {
		for in.emit = emit; ; {
			row, err := reader.Next()
			switch {
			case errors.Is(err, io.EOF):
				return in.flush()
			case err != nil:
				return cmp.Or(in.flush(), err)
			}
			if err := in.add(row); err != nil {
				return err
			}
			if len(in.rows) == value.BatchRows || reader.Held() > value.BatchBytes {
				if err := in.flush(); err != nil {
					return err
				}
				reader.Release()
			}
		}
	})
	return int(in.loader.Rows()), err
}

func (in *Intake) add(row copyformat.Row) error {
	at := in.batch.Extend()
	for column := range in.batch.Columns {
		if err := in.parse(&row, column, at); err != nil {
			if earlier, failure := in.firstFault(at, column); failure != nil {
				column, err = earlier, failure
			}
			if err := in.flush(); err != nil {
				return err
			}
			return in.reject(&row, column, err)
		}
	}
	in.rows = append(in.rows, row)
	return nil
}

func (in *Intake) parse(row *copyformat.Row, column, at int) error {
	field, err := row.Field(column)
	isBinary, a := in.transfer.Format == copyformat.Binary, in.loader.Columns[column]
	switch {
	case err != nil:
	case field.Default:
		return in.setDefault(column, at)
	case isBinary && field.Data != nil && in.transfer.Encoding != nil:
		field.Data, err = in.transfer.Encoding.DecodeBinary([]byte{}, a.Type, field.Data)
	}
	if err != nil {
		return err
	}
	return in.loader.Parse(in.batch, column, at, field.Data, isBinary)
}

func (in *Intake) setDefault(column, at int) error {
	result, err := in.compute(in.loader.Columns[column].DefaultValue, at)
	if err != nil {
		return err
	}
	d, v := result.Datum(0), in.batch.Columns[column]
	d.Bytes = append([]byte{}, d.Bytes...)
	if !d.Null && v.Type == value.Text { // as it is for a type that a source reads
		d.Bytes = result.AppendText([]byte{}, 0, in.loader.env.Settings)
	}
	v.Set(at, d)
	return nil
}

// compute evaluates an expression for one row of the batch. The result is valid until the next call.
func (in *Intake) compute(e *algebra.Expr, at int) (_ *value.Vector, err error) {
	program := in.programs[e]
	if program == nil {
		program, err = eval.Compile(in.loader.env, in.loader.load.Input, e)
		if err != nil {
			return nil, err
		}
		in.programs[e] = program
	}
	one := value.NewBatch(in.loader.Types)
	one.Gather(in.batch, []int32{int32(at)})
	out, err := program.Run(one)
	if err != nil {
		return nil, err
	}
	return out.Columns[0], nil
}

// firstFault finds the first of a row's leading values that its column does not accept.
func (in *Intake) firstFault(at, columns int) (column int, err error) {
	for column, a := range in.loader.Columns[:columns] {
		if _, err := in.compute(in.loader.load.Row[a.Number-1], at); err != nil {
			return column, err
		}
	}
	return 0, nil
}

// flush stores the complete rows of the batch, and empties it.
func (in *Intake) flush() error {
	in.batch.Resize(len(in.rows))
	for rest, done := in.batch, 0; done < len(in.rows); {
		before := in.loader.Rows()
		err := in.emit(rest)
		if err == nil {
			break
		}
		done += int(in.loader.Rows() - before)
		if done == len(in.rows) { // No row is at fault.
			return err
		}
		row := &in.rows[done]
		column, fault := in.firstFault(done, len(in.batch.Columns))
		if fault == nil {
			return row.Locate(err)
		}
		if err := in.reject(row, column, fault); err != nil {
			return err
		}
		done, rest = done+1, value.NewBatch(in.loader.Types)
		rest.Gather(in.batch, value.AllRows(len(in.rows))[done:])
	}
	in.batch.Resize(0)
	in.rows = in.rows[:0]
	return nil
}

// reject skips a row for a value that its type does not accept, if the options allow, and otherwise fails.
func (in *Intake) reject(row *copyformat.Row, column int, err error) error {
	code := pgerr.From(err).Code
	isBadValue := code != pgerr.BadCopyFileFormat && (strings.HasPrefix(string(code), "22") || strings.HasPrefix(string(code), "23"))
	if !in.transfer.SkipsErrors || !isBadValue {
		return row.LocateField(err, column)
	}
	in.Skipped++
	if in.transfer.Verbose {
		in.notify(pgerr.New(pgerr.SuccessfulCompletion,
			`skipping row due to data type incompatibility at line %d for column "%s": %s`,
			row.Line, in.loader.Columns[column].Name, row.Quote(column)).Within("COPY %s", in.loader.Table.Name))
	}
	return nil
}
