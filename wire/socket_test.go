package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/internal/base/pgerr"
)

var errCanceled = pgerr.New(pgerr.QueryCanceled, "canceled")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pipe returns a connection with no buffer, so that each side knows when the other has acted.
func pipe(t *testing.T) (server, client net.Conn) {
	server, client = net.Pipe()
	t.Cleanup(func() { _, _ = server.Close(), client.Close() })
	return server, client
}

func TestInterruptedWriteResumesWhereItStopped(t *testing.T) {
	server, client := pipe(t)
	w := &writer{conn: server, pending: []byte("head")}
	rows := bytes.Repeat([]byte("0123456789"), flushSize)
	ctx, stop := context.WithCancelCause(t.Context())
	first := make([]byte, 1000)
	go func() {
		_, _ = io.ReadFull(client, first)
		stop(errCanceled)
	}()
	if err := w.flush(ctx, rows); !errors.Is(err, errCanceled) {
		t.Fatalf("got %v", err)
	}
	want := append([]byte("head"), rows...)
	clear(rows)
	go func() {
		_ = w.flushAndRest(t.Context())
		_ = server.Close()
	}()
	rest, err := io.ReadAll(client)
	if err != nil || !bytes.Equal(append(first, rest...), want) {
		t.Errorf("got %d bytes of %d, or other bytes: %v", len(first)+len(rest), len(want), err)
	}
	if kept := cap(w.pending) + cap(w.unsent); kept > idleCapacity {
		t.Errorf("an idle connection keeps %d bytes", kept)
	}
}

func TestWatchKeepsPipelinedBytes(t *testing.T) {
	server, client := pipe(t)
	s := &socket{conn: server}
	if err := s.watch(func(err error) { t.Errorf("the client is still here: %v", err) }, func() error {
		_, err := client.Write([]byte("early ")) // returns once the watch has read it
		return err
	}); err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = client.Write([]byte("late"))
		_ = client.Close()
	}()
	if got, err := io.ReadAll(s); string(got) != "early late" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWatchNoticesADisconnect(t *testing.T) {
	server, client := pipe(t)
	ctx, stop := context.WithCancelCause(t.Context())
	err := (&socket{conn: server}).watch(stop, func() error {
		_ = client.Close()
		<-ctx.Done()
		return context.Cause(ctx)
	})
	if !errors.Is(err, errClientGone) {
		t.Errorf("got %v", err)
	}
}
