package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source/drain"
)

// messageHeader is a protocol message's type byte and length.
const messageHeader = 5

// transfer is one part of a scan, or a lookup, in progress. It reads the socket directly, a buffer of whole messages at a time, because each row
// is a message and going through pgconn for each would cost more than decoding it.
type transfer struct {
	ctx     context.Context
	reader  *reader
	buffer  []byte
	untrack func() // of one on an extra connection
	onExtra bool   // its connection is not the snapshot's main one

	drain.State       // Its lock guards the rest.
	conn        *conn // nil once the response has ended, and the connection is given back
	socket      net.Conn
	unwatch     func()
	resuming    bool   // The first ReadyForQuery will only end the resumption.
	partial     []byte // the start of a message, within buffer
}

func (r *reader) startTransfer(ctx context.Context, c *conn, request []pgproto3.FrontendMessage, buffer []byte) *transfer {
	script := c.resumption(r.settings)
	if script != "" {
		request = slices.Insert(request, 0, pgproto3.FrontendMessage(&pgproto3.Query{String: script}))
	}
	t := r.send(ctx, c, buffer, request...)
	t.resuming = script != ""
	if c == r.snapshot.main {
		r.snapshot.Watch(t, &t.State, r.Store)
	} else {
		t.Begin(t, r.Store)
		t.untrack = r.extras.track(&t.State)
	}
	return t
}

// send writes a request.
func (r *reader) send(ctx context.Context, c *conn, buffer []byte, request ...pgproto3.FrontendMessage) *transfer {
	t := &transfer{reader: r, buffer: buffer, conn: c, socket: c.Conn(), onExtra: c != r.snapshot.main}
	err := c.SyncConn(ctx)
	t.watch(ctx)
	encoded := buffer[:0]
	for i := 0; i < len(request) && err == nil; i++ {
		encoded, err = request[i].Encode(encoded)
	}
	if err == nil {
		_, err = t.socket.Write(encoded)
	}
	if err != nil {
		t.fail(err)
	}
	return t
}

// watch has the end of ctx interrupt the socket, until unwatch.
func (t *transfer) watch(ctx context.Context) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		// A request gets time to go out whole, or the connection and its snapshot would be lost. These fail only on a closed socket.
		_ = t.socket.SetWriteDeadline(time.Now().Add(cleanupTimeout))
		_ = t.socket.SetReadDeadline(time.Now())
	})
	t.ctx, t.unwatch = ctx, sync.OnceFunc(func() {
		if !stop() {
			<-interrupted
		}
	})
}

// next returns more whole messages, valid until the next call. After the last it returns io.EOF.
func (t *transfer) next() ([]byte, error) {
	t.Lock()
	defer t.Pause()
	switch {
	case t.ctx.Err() != nil:
		return nil, context.Cause(t.ctx)
	case t.Err != nil:
		return nil, t.Err
	case t.conn != nil:
		messages, err := t.receive()
		if err != nil {
			t.fail(err)
		}
		return messages, t.Err
	case t.Spilled != nil && t.Spilled.Next():
		return t.Spilled.Payload, nil
	case t.Spilled != nil && t.Spilled.Err() != nil:
		return nil, t.Spilled.Err()
	}
	return nil, io.EOF
}

// receive reads at least one whole message from the socket. The caller holds the lock.
func (t *transfer) receive() ([]byte, error) {
	data := t.buffer[:0]
	data = append(data, t.partial...)
	for {
		whole, wanted := 0, messageHeader
		for len(data)-whole >= messageHeader {
			message := data[whole:]
			wanted = 1 + int(binary.BigEndian.Uint32(message[1:]))
			if wanted < messageHeader {
				return nil, errMalformed
			}
			if wanted > len(message) {
				break
			}
			whole += wanted
			switch message[0] {
			case 'E':
				t.conn.parsed = nil
			case 'Z':
				if t.resuming {
					t.resuming = false
					break
				}
				t.conn.ended = message[wanted-1] == 'I'
				t.finish(message[wanted-1] != 'T')
				return data[:whole], nil
			}
		}
		t.partial = data[whole:]
		if whole > 0 {
			return data[:whole], nil
		}
		data = memory.Grow(data, wanted-len(data)) // Only a row larger than the buffer grows it, and only for that row.
		n, err := t.socket.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err != nil {
			t.partial = data
			return nil, err
		}
	}
}

// finish gives the connection back, at the end of the response.
func (t *transfer) finish(failed bool) {
	t.unwatch()
	_ = t.socket.SetDeadline(time.Time{})
	c := t.conn
	c.failed = failed
	t.conn = nil
	t.reader.giveBack(c)
	t.reader.release()
}

// fail ends the transfer with an error. A read that we interrupted leaves the connection good for stop to clean up.
func (t *transfer) fail(err error) {
	t.Err = t.reader.snapshot.source.translate(t.ctx, err)
	if errors.Is(err, os.ErrDeadlineExceeded) && t.ctx.Err() != nil {
		return
	}
	t.Abandon()
}

// stop cancels what is left of the response, and gives the connection back.
func (t *transfer) stop() {
	if t.untrack != nil {
		t.untrack()
	}
	t.Lock()
	defer t.Unlock()
	if t.conn == nil {
		return
	}
	t.unwatch()
	// A server ignores a cancel request that overtakes the command, so it is repeated.
	for deadline := time.Now().Add(cleanupTimeout); time.Now().Before(deadline); {
		t.conn.cancel()
		err := t.socket.SetReadDeadline(time.Now().Add(cancelInterval))
		for t.conn != nil && err == nil {
			_, err = t.receive()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	if t.conn != nil {
		t.Abandon()
	}
}

// Receiving implements drain.Response.
func (t *transfer) Receiving() bool { return t.conn != nil && t.Err == nil }

// Abandon implements drain.Response.
func (t *transfer) Abandon() {
	t.conn.Discard()
	t.finish(true)
}

// Remainder implements drain.Response. Each record is some whole messages.
func (t *transfer) Remainder() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		t.buffer = make([]byte, value.BatchBytes) // The consumer's batch points into the old one.
		for t.Receiving() {
			messages, err := t.receive()
			if err != nil {
				t.fail(err)
			}
			if !yield(messages, t.Err) {
				return
			}
		}
	}
}

// refusal returns the error in an ErrorResponse.
func (t *transfer) refusal(body []byte) error {
	var response pgproto3.ErrorResponse
	if err := response.Decode(body); err != nil {
		return errMalformed
	}
	err := t.reader.snapshot.source.translate(t.ctx, pgconn.ErrorResponseToPgError(&response))
	isOurTimeout := t.onExtra && t.reader.LockTimeout == 0 && pgerr.Is(err, pgerr.LockNotAvailable)
	if isOurTimeout || pgerr.Is(err, pgerr.DeadlockDetected) {
		return t.reader.beingAltered()
	}
	return err
}

// objection returns the error for a DataRow of the reader's closingCheck.
func (t *transfer) objection(body []byte) error {
	var row pgproto3.DataRow
	if row.Decode(body) != nil || len(row.Values) != 2 {
		return errMalformed
	}
	return t.reader.replaced(string(row.Values[1]))
}
