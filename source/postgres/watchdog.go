package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A server says nothing while it computes, so silence alone proves nothing. When a connection has waited long enough, the
// server is asked for a new one. If it does not answer that either, it is frozen or cut off, and the wait ends in an error.

// watched is a socket whose waits are timed.
type watched struct {
	net.Conn
	pool *pool

	reading, writing atomic.Int64 // since when, in Unix nanoseconds; 0 if not
	silent           atomic.Bool

	mu    sync.Mutex
	timer *time.Timer // nil once closed
}

func (p *pool) watch(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		w := &watched{Conn: socket, pool: p}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.timer = time.AfterFunc(p.silence, w.check)
		return w, nil
	}
}

func (w *watched) Read(p []byte) (int, error)  { return w.timed(&w.reading, w.Conn.Read, p) }
func (w *watched) Write(p []byte) (int, error) { return w.timed(&w.writing, w.Conn.Write, p) }

func (w *watched) timed(since *atomic.Int64, transfer func([]byte) (int, error), p []byte) (int, error) {
	since.Store(time.Now().UnixNano())
	n, err := transfer(p)
	if since.Store(0); err != nil && w.silent.Load() {
		err = fmt.Errorf("it has been silent for %s, and does not answer a new connection", w.pool.silence)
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
	next := w.pool.silence
	if since := w.waitingSince(); since != 0 {
		if waited := time.Since(time.Unix(0, since)); waited < next {
			next -= waited
		} else if !w.pool.answers() && w.waitingSince() == since {
			w.pool.failing.Store(true)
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

// probe is the latest test of whether a server answers. All of a pool's connections share it.
type probe struct {
	mu       sync.Mutex
	ended    time.Time
	answered bool
}

// answers reports whether the server reacts to a new connection in any way. One that is shutting down gracefully refuses it, and
// one that has crashed resets the old ones too.
func (p *pool) answers() bool {
	p.probe.mu.Lock()
	defer p.probe.mu.Unlock()
	if time.Since(p.probe.ended) < p.silence/2 {
		return p.probe.answered
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.silence)
	defer cancel()
	config, err := p.configure()
	if err == nil {
		var pg *pgconn.PgConn
		if pg, err = pgconn.ConnectConfig(ctx, config); err == nil {
			_ = pg.Close(ctx) // It has answered.
		}
	}
	timeout, is := errors.AsType[net.Error](err)
	p.probe.ended, p.probe.answered = time.Now(), !errors.Is(err, context.DeadlineExceeded) && (!is || !timeout.Timeout())
	return p.probe.answered
}
