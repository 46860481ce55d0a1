package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
)

const (
	headerLength = 5 // a type byte, and a length that counts itself
	// maxSmallBody is PostgreSQL's bound for the start-up packet, and for the messages that carry neither SQL nor data.
	maxSmallBody = 10000

	largeTypes    = "QPBFd"
	smallTypes    = "DECHSXcf"
	extendedTypes = "PBDECH" // after an error in one of these, messages are skipped until Sync
	finalTypes    = "QSF"    // these are answered with ReadyForQuery, whether or not they fail
)

var errMalformed = pgerr.New(pgerr.ProtocolViolation, "invalid message format")

// reader receives messages. It gives pgproto3 one at a time, and so knows the type of one that does not decode, and
// that the stream is still in step after it.
type reader struct {
	socket   *socket
	limit    int // on the body of a message that carries SQL or data
	buffered *bufio.Reader
	message  io.LimitedReader
	decoder  *pgproto3.Backend
	unread   int64 // of a CopyData message that a COPY is reading, or was when it failed
}

func newReader(s *socket, limit int) *reader {
	r := &reader{socket: s, limit: limit, buffered: bufio.NewReader(s)}
	r.message.R = r.buffered
	return r
}

// received is one message, valid until the next. Its content is nil if it is malformed.
type received struct {
	kind    byte
	content pgproto3.FrontendMessage
}

// receive waits for a message. An error is the end of the connection.
func (r *reader) receive(ctx context.Context) (message received, err error) {
	if r.hasMessage() {
		return r.decode()
	}
	var violation error
	err = interruptibly(ctx, r.socket.conn.SetReadDeadline, func() error {
		message, err = r.decode()
		if pgerr.Is(err, pgerr.ProtocolViolation) {
			violation = err
		}
		return err
	})
	if violation != nil {
		return received{}, violation
	}
	return message, err
}

// hasMessage reports whether a whole message has been read from the socket already, as most of a pipeline's are.
func (r *reader) hasMessage() bool {
	held, _ := r.buffered.Peek(r.buffered.Buffered()) // It cannot fail.
	if r.unread > 0 || len(held) < headerLength {
		return false
	}
	length := int64(binary.BigEndian.Uint32(held[1:]))
	return length >= 4 && length < int64(len(held))
}

func (r *reader) decode() (received, error) {
	if r.unread > 0 {
		if _, err := r.buffered.Discard(int(r.unread)); err != nil {
			return received{}, err
		}
		r.unread = 0
	}
	header, err := r.buffered.Peek(headerLength)
	if err != nil {
		return received{}, err
	}
	kind, length := header[0], int64(binary.BigEndian.Uint32(header[1:]))
	limit := maxSmallBody
	switch {
	case strings.IndexByte(largeTypes, kind) >= 0:
		limit = r.limit
	case strings.IndexByte(smallTypes, kind) < 0:
		return received{}, pgerr.New(pgerr.ProtocolViolation, "invalid frontend message type %d", kind)
	}
	if length < 4 {
		return received{}, fmt.Errorf("invalid message length %d", length)
	}
	if kind == 'd' { // It is left over from a failed COPY, and is dropped before the next message.
		r.unread = 1 + length
		return received{kind, &pgproto3.CopyData{}}, nil
	}

	decoder := r.decoder
	if decoder == nil {
		decoder = pgproto3.NewBackend(&r.message, nil)
	}
	r.decoder = decoder
	if length > maxSmallBody {
		r.decoder = nil // it would hold on to the message for as long as the connection idles
	}
	r.message.N = 1 + length
	decoder.SetMaxBodyLen(limit)
	content, err := decoder.Receive()
	if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
		return received{}, pgerr.New(pgerr.ProtocolViolation, "invalid message length").
			WithDetail("A message of type %c may hold at most %d bytes.", kind, limit)
	}
	if r.message.N > 0 {
		return received{}, err
	}
	return received{kind, content}, nil
}

// receiveByte waits for the type of a message that receivePacket will then read.
func (r *reader) receiveByte(ctx context.Context) (kind byte, err error) {
	err = interruptibly(ctx, r.socket.conn.SetReadDeadline, func() error {
		kind, err = r.buffered.ReadByte()
		return err
	})
	return kind, err
}

// receivePacket waits for the length and body of a message of the start-up phase, and returns the body.
func (r *reader) receivePacket(ctx context.Context) (body []byte, err error) {
	err = interruptibly(ctx, r.socket.conn.SetReadDeadline, func() error {
		var length uint32
		if err := binary.Read(r.buffered, binary.BigEndian, &length); err != nil {
			return err
		}
		if length < 4 || length-4 > maxSmallBody {
			return fmt.Errorf("invalid length of startup packet: %d", length)
		}
		body = make([]byte, length-4)
		_, err := io.ReadFull(r.buffered, body)
		return err
	})
	return body, err
}
