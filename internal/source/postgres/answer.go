package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// lookupBytes is the size of a lookup's first buffer, and of the server's own.
const lookupBytes = 8 << 10

// scratch is what a lookup would otherwise spend much of its time allocating.
type scratch struct {
	buffer      [lookupBytes]byte
	description pgproto3.RowDescription
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// answer is a lookup's response. It is its statement's reader, and that reader's only scan.
type answer struct {
	*reader
	transfer *transfer
	scratch  *scratch
	padding  int    // how many NULLs end each row
	unread   []byte // whole messages that came with the description
}

// lookUp sends a statement's lookup on the snapshot's connection, and checks the description of its result.
func (s *snapshot) lookUp(ctx context.Context, statement source.Statement) (source.Reader, error) {
	c := <-s.Free
	query := statement.Queries[0]
	a := &answer{
		reader:  &reader{Statement: statement, snapshot: s, dialect: s.source.dialect.Load(), extras: new(extras)},
		padding: attributeCount(query.Tables),
	}
	a.unfinished.Store(1)
	request, err := c.lookupRequest(ctx, statement.Lookup, statement.Arguments)
	if err != nil {
		return nil, s.source.translate(ctx, err)
	}
	a.scratch = scratches.Get().(*scratch)
	a.transfer = a.send(ctx, c, a.scratch.buffer[:], request...)
	err = a.checkDescription(query)
	a.transfer.unwatch()
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// lookupRequest returns the messages that run a lookup. If the server still has the statement, it is not parsed again.
func (c *conn) lookupRequest(ctx context.Context, lookup *source.Lookup, arguments []value.Datum) ([]pgproto3.FrontendMessage, error) {
	if !c.probed {
		if err := c.probe(ctx, ""); err != nil {
			return nil, err
		}
	}
	parse := &pgproto3.Parse{Query: lookup.SQL}
	bind := &pgproto3.Bind{Parameters: make([][]byte, len(lookup.Params)), ResultFormatCodes: []int16{pgproto3.BinaryFormat}}
	for i, t := range lookup.Params {
		parse.ParameterOIDs = append(parse.ParameterOIDs, uint32(t.OID))
		if !arguments[i].Null {
			bind.Parameters[i] = []byte(algebra.NewConst(t, arguments[i]).Text(portable))
		}
	}
	messages := []pgproto3.FrontendMessage{parse, bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{}}
	if c.direct && c.inherited != nil && c.inherited.SQL == lookup.SQL && slices.Equal(c.inherited.Params, lookup.Params) {
		messages = messages[1:]
	}
	c.parsed = lookup
	return messages, nil
}

// nextMessage cuts the first of some whole messages.
func nextMessage(messages []byte) (kind byte, body, rest []byte) {
	end := 1 + binary.BigEndian.Uint32(messages[1:])
	return messages[0], messages[messageHeader:end], messages[end:]
}

// fill makes sure that a message is unread.
func (a *answer) fill() (err error) {
	if len(a.unread) == 0 {
		a.unread, err = a.transfer.next()
	}
	if errors.Is(err, io.EOF) {
		return errMalformed
	}
	return err
}

// next returns the response's next message.
func (a *answer) next() (kind byte, body []byte, err error) {
	if err := a.fill(); err != nil {
		return 0, nil, err
	}
	kind, body, a.unread = nextMessage(a.unread)
	if kind == 'E' {
		err = a.transfer.refusal(body)
	}
	return kind, body, err
}

func (a *answer) checkDescription(query *source.Query) error {
	kind, body, err := a.next()
	for err == nil && kind != 'T' {
		kind, body, err = a.next()
	}
	if err != nil {
		return staleIfMismatch(err)
	}
	description := &a.scratch.description
	if description.Decode(body) != nil || len(description.Fields) < len(query.Columns) {
		return errMalformed
	}
	fields := description.Fields[len(query.Columns):]
	for i, table := range query.Tables {
		count := min(len(table.Attributes), len(fields))
		if i == len(query.Tables)-1 {
			count = len(fields)
		}
		if !slices.EqualFunc(table.Attributes, fields[:count], func(a *algebra.Attribute, f pgproto3.FieldDescription) bool {
			return value.OID(f.TableOID) == table.RemoteOID && string(f.Name) == a.Name &&
				value.OID(f.DataTypeOID) == a.RemoteType && f.TypeModifier == a.Typmod
		}) {
			return source.ColumnsChanged(table)
		}
		fields = fields[count:]
	}
	return a.checkAssumptions()
}

// checkAssumptions waits for the message after the description, since the lookup's guard fails before any row.
func (a *answer) checkAssumptions() error {
	if err := a.fill(); err != nil {
		return err
	}
	kind, body, _ := nextMessage(a.unread)
	if kind == 'E' && bytes.Contains(body, []byte(guardFailure)) {
		return source.TableChanged(a.Queries[0].Tables[0])
	}
	return nil
}

// Instant implements source.Answer.
func (a *answer) Instant() bool {
	rows := 0
	for rest := a.unread; len(rest) > 0; {
		var kind byte
		kind, _, rest = nextMessage(rest)
		if kind == 'D' {
			rows++
		}
	}
	return a.transfer.conn == nil && rows <= 1
}

// Scan implements source.Reader.
func (a *answer) Scan(*source.Query, []source.Restriction) source.Scan { return a }

// Read implements source.Scan.
func (a *answer) Read(ctx context.Context, emit func(*value.Batch) error) error {
	if t := a.transfer; t.conn == nil {
		t.ctx = ctx
	} else {
		t.buffer = make([]byte, value.BatchBytes)
		t.watch(ctx)
	}
	d := newRowDecoder(a.Queries[0], a.dialect, a.Settings)
	for {
		kind, body, err := a.next()
		if err == nil && kind == 'D' {
			err = a.decode(d, body)
		}
		if err == nil && d.batch.Rows > 0 && (d.batch.Rows == value.BatchRows || len(a.unread) == 0) {
			err = emit(d.batch)
			d.batch.Rows = 0
		}
		if err != nil || kind == 'Z' {
			return err
		}
	}
}

// decode adds a DataRow to the batch. It leaves out the padding.
func (a *answer) decode(d *decoder, row []byte) error {
	end := len(row) - 4*a.padding
	if end < 2 || int(binary.BigEndian.Uint16(row)) != len(d.fields)+a.padding {
		return errMalformed
	}
	d.rows = append(d.rows, extent{2, end})
	return d.decode(row)
}

// Close implements source.Reader.
func (a *answer) Close() {
	a.transfer.stop()
	if a.scratch != nil {
		scratches.Put(a.scratch)
		a.scratch = nil
	}
}
