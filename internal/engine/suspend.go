package engine

import (
	"context"
	"slices"
	"time"
)

// A session can leave an execution half read, as an open cursor does, and then start another that needs the first one's memory or
// connection. It would wait for itself. So after a moment the suspended executions are drained, one by one: each runs to its end,
// and its sink keeps the rows.

const (
	// grace is how long a session waits for memory or a connection before one of its suspended executions has to give way.
	grace = 50 * time.Millisecond
	// holderPatience bounds the wait of a session that still holds memory or connections after that. It could be waiting for
	// another such session that is waiting for it.
	holderPatience = 5 * time.Second
)

// suspended is an execution that may outlast the client's current statement.
type suspended struct {
	*Execution
	drain func(context.Context) error
}

// MaySuspend says that the client may go on to other statements before the execution has ended. drain must then run it to its end,
// or until its context ends. It is called only while the client is waiting in the engine.
func (x *Execution) MaySuspend(drain func(context.Context) error) {
	if x.scope != nil {
		c := x.query.client
		c.suspended = append(c.holders(), suspended{x, drain})
	}
}

// holders returns the client's executions that hold memory or connections, oldest first.
func (c *Client) holders() []suspended {
	c.suspended = slices.DeleteFunc(c.suspended, func(s suspended) bool { return s.released.Load() })
	return slices.Clone(c.suspended)
}

// inTheWayOf returns the holders that have connections of their own to some sources.
func (c *Client) inTheWayOf(wanted func(source string) bool) []suspended {
	if c.held != nil {
		return nil
	}
	return slices.DeleteFunc(c.holders(), func(s suspended) bool { return !slices.ContainsFunc(s.query.sourceNames(), wanted) })
}

// await runs a wait that the client's own executions may be the cause of, and meanwhile drains those that are in the way. A client
// that would still hold something gives a refusal, with which the wait ends after holderPatience.
func await(ctx context.Context, inTheWay []suspended, refusal error, wait func(context.Context) error) error {
	if len(inTheWay) == 0 && refusal == nil {
		return wait(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	defer func() {
		cancel(nil)
		<-done
	}()
	go func() {
		defer close(done)
		for _, s := range inTheWay {
			if sleep(ctx, grace) == nil {
				_ = s.drain(ctx) // The error is for that execution's reader.
			}
		}
		if refusal != nil && sleep(ctx, holderPatience) == nil {
			cancel(refusal)
		}
	}()
	return wait(ctx)
}

// sleep waits, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
