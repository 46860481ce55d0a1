package postgres

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/source"
)

const (
	// cleanupTimeout bounds cancelling and rolling back. Past it the connection is closed, which has the same effect.
	cleanupTimeout = 2 * time.Second
	// maxIdleTime is how long an unused connection is kept.
	maxIdleTime = 5 * time.Minute
	// freshTime is how long after an answer a connection is taken to be alive. A look would tell little more.
	freshTime = 500 * time.Microsecond
)

const forever time.Duration = math.MaxInt64

// Quota is the connections that all the roles of one source share.
type Quota struct{ scans, reserve *allotment }

// NewQuota allows so many connections, and one more for delegated calls while scans hold all the others.
func NewQuota(connections int) *Quota {
	return &Quota{&allotment{slots: make(chan struct{}, connections)}, &allotment{slots: make(chan struct{}, 1)}}
}

type allotment struct {
	slots chan struct{} // a token per connection in use

	mu   sync.Mutex
	idle []*conn // of all its pools, the oldest first
}

// pool limits and reuses one role's connections to a source. Unlike pgxpool it can open one without ever queueing, which is what
// keeps statements that want several from deadlocking.
type pool struct {
	*allotment
	// configure is called for each connection, so that a password or certificate that has changed on disk is used at once.
	configure func() (*pgconn.Config, error)
	silence   time.Duration // see watched; 0 waits for ever
	probe     probe
	failing   atomic.Bool
	closed    atomic.Bool // none is kept any more, though statements that were planned before may still take one
}

func (p *pool) take(ctx context.Context, patience time.Duration) (*conn, error) {
	select {
	case p.slots <- struct{}{}:
	default:
		if patience == 0 {
			return nil, source.ErrBusy
		}
		select {
		case p.slots <- struct{}{}:
		case <-time.After(patience):
			return nil, source.ErrBusy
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
	p.makeRoom()
	c, err := p.connect(ctx)
	if err != nil {
		<-p.slots
	}
	return c, err
}

// makeRoom closes another role's idle connection, if a new one would be too many.
func (a *allotment) makeRoom() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) > 0 && len(a.idle)+len(a.slots) > cap(a.slots) {
		a.idle[0].expiry.Stop()
		a.idle[0].close()
		a.idle = slices.Delete(a.idle, 0, 1)
	}
}

// connect opens a connection that counts against no limit.
func (p *pool) connect(ctx context.Context) (*conn, error) {
	config, err := p.configure()
	if err != nil {
		return nil, misconfigured{err}
	}
	if p.silence > 0 {
		config.DialFunc = p.watch(config.DialFunc)
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if ctx.Err() == nil {
		p.failing.Store(err != nil)
	}
	if err != nil {
		return nil, err
	}
	return &conn{PgConn: pg, pool: p}, nil
}

// misconfigured is a failure to read what a connection string refers to.
type misconfigured struct{ error }

// borrow runs a short job of pgsmj's own. Rather than wait behind queries, which may be waiting for the job, it goes one
// connection over the limit.
func (p *pool) borrow(ctx context.Context, job func(*conn) error) error {
	c, err := p.take(ctx, 0)
	if err == nil {
		defer p.put(c)
	} else if errors.Is(err, source.ErrBusy) {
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
	for at, c := range slices.Backward(p.idle) {
		if c.pool == p {
			p.idle = slices.Delete(p.idle, at, at+1)
			c.expiry.Stop()
			return c
		}
	}
	return nil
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
	if p.closed.Load() {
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

func (p *pool) close() {
	p.closed.Store(true)
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		c.close()
	}
}
