package engine

import (
	"context"
	"encoding/binary"

	"pgsmj/algebra"
	"pgsmj/exec/eval"
	"pgsmj/source"
	"pgsmj/value"
)

// A cursor's formats and settings are those of each FETCH, so its query cannot encode rows for the client. It sends them
// packed instead, each framed like a message: a byte, then a length that counts itself and the row.
const packedHeader = 5

// Declare is Bind and Acquire for a cursor. The chunks hold packed rows, for an Encoder.
func (c *Client) Declare(ctx context.Context, p *Prepared, arguments []Argument, options *Options) (*Rows, error) {
	r := &Rows{client: c, shared: p, options: options, binary: make([]bool, len(p.Columns)), packed: true, careful: true}
	if _, err := c.bind(ctx, r, arguments); err != nil {
		return nil, err
	}
	return r, r.Acquire(ctx)
}

func appendPacked(dst []byte, b *value.Batch, row int) ([]byte, error) {
	message := value.AppendRow(append(dst, 0, 0, 0, 0, 0), b.Columns, row)
	binary.BigEndian.PutUint32(message[len(dst)+1:], uint32(len(message)-len(dst)-1))
	return message, nil
}

// Encoder turns a cursor's packed rows into DataRow messages.
type Encoder struct {
	rowFormat
	batch   *value.Batch
	program *eval.Program // has a source make the binary forms that pgsmj cannot
	buffer  []byte
}

// NewEncoder returns an encoder of a query's columns that works until ctx ends. binary has an entry per column.
func (c *Client) NewEncoder(ctx context.Context, query *Prepared, columns []Column, binary []bool, options *Options) (*Encoder, error) {
	input, output := make([]*algebra.Column, len(columns)), make([]*algebra.Expr, len(columns))
	for i, column := range columns {
		input[i] = &algebra.Column{Name: column.Name, Type: column.Type, Typmod: column.Typmod}
		switch output[i] = input[i].Ref(); {
		case !binary[i] || column.Type.HasBinary():
		case column.Type.Name == "void": // It is empty in both forms.
			output[i] = algebra.NewExpr(algebra.ConvertIO, value.Bytea, output[i])
		default:
			output[i] = algebra.NewCall(source.SendForm, output[i])
		}
	}
	env := c.newEnv(ctx, options)
	if err := c.confine(env, query); err != nil {
		return nil, err
	}
	program, err := eval.Compile(env, input, output...)
	return &Encoder{rowFormat: rowFormat{binary, &options.Values}, batch: value.NewBatch(algebra.Types(input)), program: program}, err
}

// Encode gives emit the messages for some packed rows. They are valid during the call.
func (e *Encoder) Encode(packed Chunk, emit func(Chunk) error) error {
	for ; packed.Rows > 0; packed.Rows -= e.batch.Rows {
		e.batch.Resize(min(packed.Rows, value.BatchRows))
		for row := range e.batch.Rows {
			packed.Data = value.ReadRow(packed.Data[packedHeader:], e.batch.Columns, row)
		}
		out, err := e.program.Run(e.batch)
		e.buffer = e.buffer[:0]
		for row := 0; row < out.Rows && err == nil; row++ {
			e.buffer, err = e.appendDataRow(e.buffer, out, row)
		}
		if err == nil {
			err = emit(Chunk{Data: e.buffer, Rows: out.Rows})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
