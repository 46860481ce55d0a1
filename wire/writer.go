package wire

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine"
	"pgsmj/internal/server/session"
)

const (
	// flushSize is the most that is gathered for one write. A chunk of rows that would pass it is not copied.
	flushSize = 16 << 10
	// encryptedAtOnce keeps TLS from copying a large row whole.
	encryptedAtOnce = 256 << 10
	// idleCapacity is the largest buffer that a connection keeps between queries.
	idleCapacity = 4 << 10
)

// writer sends messages. It holds them until a flush, so that a small result and the
// messages around it share one write.
type writer struct {
	conn      net.Conn
	session   *session.Session // whose client's encoding it writes in; nil during start-up
	encrypter *encrypter       // nil without TLS
	pending   []byte
	unsent    []byte // comes before pending, and is encrypted already if there is TLS
	tag       string // of the last statement to complete
	broken    error  // once set, the client has missed a message and nothing more may be sent
}

func (w *writer) encoding() *charset.Encoding {
	if w.session == nil {
		return nil
	}
	return w.session.Encoding()
}

func (w *writer) send(message pgproto3.BackendMessage) {
	encoded, err := message.Encode(w.pending)
	if err != nil {
		w.broken = pgerr.Bug("encoding %T: %v", message, err)
		return
	}
	w.pending = encoded
}

// flush writes what is pending, and then rows. If ctx ends first, the rest stays pending, so that the stream can go on
// with whole messages once the client reads again.
func (w *writer) flush(ctx context.Context, rows []byte) error {
	for ; w.encrypter != nil && len(rows) > encryptedAtOnce; rows = rows[encryptedAtOnce:] {
		if err := w.flushAtOnce(ctx, rows[:encryptedAtOnce]); err != nil {
			w.pending = memory.Append(w.pending, rows[encryptedAtOnce:])
			return err
		}
	}
	return w.flushAtOnce(ctx, rows)
}

func (w *writer) flushAtOnce(ctx context.Context, rows []byte) error {
	if w.broken != nil || len(w.unsent)+len(w.pending)+len(rows) == 0 {
		return w.broken
	}
	data := net.Buffers{w.unsent, w.pending, rows}
	if w.encrypter != nil {
		w.unsent, w.broken = w.encrypter.encrypt(w.unsent, w.pending, rows)
		if w.broken != nil {
			return fmt.Errorf("%w: %w", errClientGone, w.broken)
		}
		data = net.Buffers{w.unsent}
	}
	err := interruptibly(ctx, w.conn.SetWriteDeadline, func() error {
		_, err := data.WriteTo(w.conn)
		return err
	})
	w.unsent, w.pending = w.unsent[:0], w.pending[:0]
	for _, rest := range data {
		w.unsent = append(w.unsent, rest...)
	}
	return err
}

func (w *writer) Flush(ctx context.Context) error { return w.flush(ctx, nil) }

// flushIfFull keeps a long pipeline's replies from piling up.
func (w *writer) flushIfFull(ctx context.Context) error {
	if len(w.pending) < flushSize {
		return nil
	}
	return w.flush(ctx, nil)
}

// flushAndRest is the flush after which the client may leave the connection idle.
func (w *writer) flushAndRest(ctx context.Context) error {
	err := w.flush(ctx, nil)
	if err == nil && cap(w.pending)+cap(w.unsent) > idleCapacity {
		w.pending, w.unsent = nil, nil
	}
	return err
}

// Rows gives up on a client that has read nothing for the idle timeout, since its query may hold a source's snapshot.
func (o output) Rows(ctx context.Context, messages []byte) error {
	if len(o.pending)+len(messages) <= flushSize {
		o.pending = append(o.pending, messages...)
		return nil
	}
	limit := o.c.server.engine.Config().IdleTimeout
	if limit > 0 {
		stalled := time.AfterFunc(limit, func() {
			o.c.log.Warn("dropped a client that had stopped reading", "after", limit)
			_ = o.conn.Close() // The write reports it.
		})
		defer stalled.Stop()
	}
	return o.flush(ctx, messages)
}

func (w *writer) Columns(columns []engine.Column, binary []bool) error {
	return w.describeRows(columns, binary)
}

func (w *writer) Suspended() { w.send(&pgproto3.PortalSuspended{}) }
func (w *writer) Empty()     { w.send(&pgproto3.EmptyQueryResponse{}) }

func (w *writer) Complete(tag string) {
	w.tag = tag
	w.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
}

func (w *writer) Warning(warning *pgerr.Error) {
	w.send((*pgproto3.NoticeResponse)(w.errorResponse("WARNING", warning, "")))
}

func (w *writer) Notice(notice *pgerr.Error) {
	w.send((*pgproto3.NoticeResponse)(w.errorResponse("NOTICE", notice, "")))
}

// describeRows sends a RowDescription. A nil binary is all text.
func (w *writer) describeRows(columns []engine.Column, binary []bool) error {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		name, err := w.encoding().Encode(nil, []byte(column.Name))
		if err != nil {
			return err
		}
		fields[i] = pgproto3.FieldDescription{
			Name:                 name,
			TableOID:             uint32(column.Table),
			TableAttributeNumber: uint16(column.Attribute),
			DataTypeOID:          uint32(column.Type.OID),
			DataTypeSize:         column.Type.Size,
			TypeModifier:         column.Typmod,
		}
		if binary != nil && binary[i] {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	w.send(&pgproto3.RowDescription{Fields: fields})
	return nil
}

// errorResponse turns the error's byte offset in source into the character position that clients expect.
func (w *writer) errorResponse(severity string, err *pgerr.Error, source string) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{
		Severity:            severity,
		SeverityUnlocalized: severity,
		Code:                string(err.Code),
		Message:             w.printable(err.Message),
		Detail:              w.printable(err.Detail),
		Hint:                w.printable(err.Hint),
		Where:               w.printable(err.Where),
	}
	if err.Offset > 0 && err.Offset <= len(source)+1 {
		response.Position = int32(utf8.RuneCountInString(source[:err.Offset-1])) + 1
	}
	return response
}

// printable makes safe a message that quotes a client's bytes: a zero byte would end the field early.
func (w *writer) printable(text string) string {
	return strings.ReplaceAll(w.encoding().Approximate(text), "\x00", "?")
}
