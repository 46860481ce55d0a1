package postgres

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// cleanupTimeout bounds cancelling and rolling back. Past it the connection is closed, which has the same effect.
	cleanupTimeout = 2 * time.Second
	// maxIdleTime is how long an unused connection is kept.
	maxIdleTime = 5 * time.Minute
	// freshTime is how long after an answer a connection is taken to be alive. A look would tell little more.
	freshTime = 500 * time.Microsecond
)

var errPoolBusy = errors.New("no connection is free")

// pool limits and reuses a source's connections. Unlike pgxpool it can open one without ever queueing, which is what
// keeps statements that want several from deadlocking.
type pool struct {
	config *pgconn.Config
	slots  chan struct{} // a token per connection in use

	mu     sync.Mutex
	idle   []*conn
	closed bool // none is kept any more, though statements that were planned before may still take one
}

func newPool(config *pgconn.Config, size int) *pool {
	return &pool{config: config, slots: make(chan struct{}, size)}
}

func (p *pool) take(ctx context.Context, mayWait bool) (*conn, error) {
	select {
	case p.slots <- struct{}{}:
	default:
		if !mayWait {
			return nil, errPoolBusy
		}
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		if time.Since(c.rested) < freshTime || c.alive() {
			return c, nil
		}
		c.close()
	}
	c, err := p.connect(ctx)
	if err != nil {
		<-p.slots
	}
	return c, err
}

// connect opens a connection that counts against no limit.
func (p *pool) connect(ctx context.Context) (*conn, error) {
	pg, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	return &conn{PgConn: pg}, nil
}

// borrow runs a short job of pgsmj's own. Rather than wait behind queries, which may be waiting for the job, it goes one
// connection over the limit.
func (p *pool) borrow(ctx context.Context, job func(*conn) error) error {
	c, err := p.take(ctx, false)
	if err == nil {
		defer p.put(c)
	} else if errors.Is(err, errPoolBusy) {
		if c, err = p.connect(ctx); err == nil {
			defer c.close()
		}
	}
	if err != nil {
		return err
	}
	return job(c)
}

func (p *pool) takeIdle() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = p.idle[:last]
	c.expiry.Stop()
	return c
}

// put ends the connection's transaction and makes it available again.
func (p *pool) put(c *conn) {
	defer func() { <-p.slots }()
	if !c.IsClosed() && c.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		if c.Exec(ctx, "ROLLBACK").Close() != nil {
			c.close()
		}
	}
	if c.IsClosed() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		c.close()
		return
	}
	if c.expiry == nil {
		c.expiry = time.AfterFunc(maxIdleTime, func() { p.expire(c) })
	}
	c.expiry.Reset(maxIdleTime)
	c.settings, c.failed, c.rested = "", false, time.Now()
	c.parsed, c.inherited = nil, c.parsed
	p.idle = append(p.idle, c)
}

func (p *pool) expire(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.idle, c); at >= 0 {
		p.idle = slices.Delete(p.idle, at, at+1)
		c.close()
	}
}

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		c.close()
	}
}
