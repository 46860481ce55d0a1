package pool

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A server says nothing while it computes, so silence alone proves nothing. When a connection has waited long enough, the
// server is asked for a new one. If it does not answer that either, it is frozen or cut off, and the wait ends in an error.

// Dial opens a socket.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// watchdog times the sockets of one pool.
type watchdog struct {
	silence time.Duration
	greet   func(context.Context) error // tries a new connection
	failing *atomic.Bool

	// The latest test of whether the server answers, which all the sockets share.
	mu       sync.Mutex
	tested   time.Time
	answered bool
}

// watched is a socket whose waits are timed.
type watched struct {
	net.Conn
	dog *watchdog

	reading, writing atomic.Int64 // since when, in Unix nanoseconds; 0 if not
	silent           atomic.Bool

	mu    sync.Mutex
	timer *time.Timer // nil once closed
}

func (d *watchdog) watch(dial Dial) Dial {
	if d.silence == 0 {
		return dial
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		w := &watched{Conn: socket, dog: d}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.timer = time.AfterFunc(d.silence, w.check)
		return w, nil
	}
}

func (w *watched) Read(p []byte) (int, error)  { return w.timed(&w.reading, w.Conn.Read, p) }
func (w *watched) Write(p []byte) (int, error) { return w.timed(&w.writing, w.Conn.Write, p) }

func (w *watched) timed(since *atomic.Int64, transfer func([]byte) (int, error), p []byte) (int, error) {
	since.Store(time.Now().UnixNano())
	n, err := transfer(p)
	since.Store(0)
	if err != nil && w.silent.Load() {
		err = fmt.Errorf("it has been silent for %s, and does not answer a new connection", w.dog.silence)
	}
	return n, err
}

// NetConn returns the socket itself.
func (w *watched) NetConn() net.Conn { return w.Conn }

func (w *watched) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	return w.Conn.Close()
}

func (w *watched) waitingSince() int64 { return max(w.reading.Load(), w.writing.Load()) }

func (w *watched) check() {
	next := w.dog.silence
	if since := w.waitingSince(); since != 0 {
		if waited := time.Since(time.Unix(0, since)); waited < next {
			next -= waited
		} else if !w.dog.answers() && w.waitingSince() == since {
			w.dog.failing.Store(true)
			w.silent.Store(true)
			_ = w.Close() // The waiter reports it.
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Reset(next)
	}
}

// answers reports whether the server reacts to a new connection in any way. One that is shutting down gracefully refuses it, and
// one that has crashed resets the old ones too.
func (d *watchdog) answers() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.tested) < d.silence/2 {
		return d.answered
	}
	ctx, cancel := context.WithTimeout(context.Background(), d.silence)
	defer cancel()
	err := d.greet(ctx)
	timeout, is := errors.AsType[net.Error](err)
	d.tested, d.answered = time.Now(), !errors.Is(err, context.DeadlineExceeded) && (!is || !timeout.Timeout())
	return d.answered
}

// socketWrapper is TLS, or the watchdog.
type socketWrapper interface{ NetConn() net.Conn }

// IsQuiet reports whether an idle socket has stayed silent. A server that ends a connection says so, or closes it.
func IsQuiet(socket net.Conn) bool {
	for wrapper, is := socket.(socketWrapper); is; wrapper, is = socket.(socketWrapper) {
		socket = wrapper.NetConn()
	}
	file, is := socket.(syscall.Conn)
	if !is {
		return true
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	var peeked error
	err = raw.Control(func(fd uintptr) { _, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}
