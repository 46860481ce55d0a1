package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
)

// errOutOfStep follows an error that came in the middle of a message.
var errOutOfStep = pgerr.New(pgerr.ProtocolViolation, "terminating connection because protocol synchronization was lost")

// output is a session's Output: the writer, and for COPY the connection's reader too.
type output struct {
	*writer
	c *connection
}

func copyFormats(isBinary bool, columns int) (byte, []uint16) {
	var format uint16
	if isBinary {
		format = pgproto3.BinaryFormat
	}
	return byte(format), slices.Repeat([]uint16{format}, columns)
}

func (o output) StartCopyOut(isBinary bool, columns int) {
	overall, each := copyFormats(isBinary, columns)
	o.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
}

func (o output) EndCopyOut() { o.send(&pgproto3.CopyDone{}) }

func (o output) CopyIn(ctx context.Context, isBinary bool, columns int, consume func(io.Reader) error) error {
	overall, each := copyFormats(isBinary, columns)
	o.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	if err := o.flush(ctx, nil); err != nil {
		return err
	}
	return o.c.socket.unwatched(func() error { return consume(&copyData{ctx: ctx, c: o.c}) })
}

// copyData is the contents of the client's CopyData messages. It never holds a whole one, so they may be of any size.
type copyData struct {
	ctx context.Context
	c   *connection
	err error // io.EOF after CopyDone
}

func (d *copyData) Read(p []byte) (n int, err error) {
	in := d.c.in
	if d.err == nil { // Notices of skipped rows must not pile up.
		d.err = cmp.Or(context.Cause(d.ctx), d.c.out.flushIfFull(d.ctx))
	}
	for d.err == nil && in.unread == 0 {
		d.err = d.nextMessage()
	}
	if d.err == nil {
		d.err = d.await(func() error {
			n, err = in.buffered.Read(p[:min(int64(len(p)), in.unread)])
			in.unread -= int64(n)
			return err
		})
	}
	if d.err != io.EOF && errors.Is(d.err, io.EOF) { //nolint:errorlint // A disconnect must not pass for the end of the data.
		d.err = errClientGone
	}
	return n, d.err
}

// await does a read that waits only if nothing is buffered. Being ready to interrupt it costs more than most rows do.
func (d *copyData) await(read func() error) error {
	if d.c.in.buffered.Buffered() >= headerLength {
		return read()
	}
	return interruptibly(d.ctx, d.c.socket.conn.SetReadDeadline, read)
}

// nextMessage reads a CopyData message's header, or the whole of any other message.
func (d *copyData) nextMessage() (err error) {
	in := d.c.in
	var header []byte
	if err := d.await(func() error { header, err = in.buffered.Peek(headerLength); return err }); err != nil {
		return err
	}
	kind, length := header[0], int64(binary.BigEndian.Uint32(header[1:]))
	if kind == 'd' && length >= 4 {
		in.unread = length - 4
		_, err = in.buffered.Discard(headerLength)
		return err
	}
	d.c.outOfStep = true
	if !slices.Contains([]byte("cfHS"), kind) {
		return pgerr.New(pgerr.ProtocolViolation, "unexpected message type 0x%02X during COPY from stdin", kind)
	}
	message, err := in.receive(d.ctx)
	if err != nil {
		return err
	}
	d.c.outOfStep = false
	switch m := message.content.(type) {
	case *pgproto3.CopyDone:
		return io.EOF
	case *pgproto3.CopyFail:
		if err := d.c.decode(&m.Message); err != nil {
			return err
		}
		return pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case nil:
		return errMalformed
	default: // A client may send Flush and Sync before it knows that its statement is a COPY.
		return nil
	}
}
