package engine

import (
	"context"
	"errors"
	"slices"

	"pgsmj/catalog"
	"pgsmj/memory"
	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/source/pool"
)

// Client is one session's use of the engine. It is not safe for concurrent use.
type Client struct {
	engine *Engine
	user   string
	draft  *catalog.Draft
	// held has the transaction's snapshots by source, and is nil if each statement takes its own.
	held     map[string]heldSnapshot
	heldRuns map[string]heldRun // likewise, by the ID of a materialized view
	acquired []*Rows            // see holders

	temporary temporary
}

type heldSnapshot struct {
	source.Snapshot
	of source.Source
}

// NewClient returns a client outside any transaction.
func (e *Engine) NewClient(user string) *Client {
	return &Client{engine: e, user: user, draft: e.catalogs.NewDraft(user)}
}

// Terminate ends a listed session, with an error for its client.
func (b *Backend) Terminate(cause error) { b.terminate(cause) }

// Config returns the engine's.
func (c *Client) Config() *Config { return c.engine.Config() }

// Holds reports whether the client has a snapshot of a source, or memory for a query.
func (c *Client) Holds() bool { return len(c.held) > 0 || len(c.holders()) > 0 }

// HoldSnapshots makes every statement until EndTransaction see one snapshot per source, as REPEATABLE READ does.
func (c *Client) HoldSnapshots() {
	if c.held == nil {
		c.held, c.heldRuns = map[string]heldSnapshot{}, map[string]heldRun{}
	}
}

// EndTransaction releases what HoldSnapshots kept. Every Rows must be closed first. A session ends with it, too.
func (c *Client) EndTransaction() {
	for _, snapshot := range c.held {
		snapshot.Close()
	}
	for _, run := range c.heldRuns {
		run.volume.Release()
	}
	c.held, c.heldRuns = nil, nil
}

// snapshot returns a snapshot of a source: the transaction's, or one that the caller must close.
func (c *Client) snapshot(ctx context.Context, from source.Source, holdsSnapshots bool) (source.Snapshot, error) {
	name := from.Name()
	if held, found := c.held[name]; found && held.of == from {
		return held.Snapshot, nil
	} else if found {
		return nil, pgerr.New(pgerr.SerializationFailure, "server %q has been altered since this transaction took its snapshot", name)
	}
	var inTheWay []*Rows
	if c.held == nil {
		inTheWay = slices.DeleteFunc(c.holders(), func(r *Rows) bool { return !r.reads(name) })
	}
	var refusal error
	if holdsSnapshots || len(c.holders()) > len(inTheWay) {
		refusal = pgerr.New(pgerr.TooManyConnections, "no connection to source %q is free", name).
			WithHint("End this session's transaction, or raise --source-connections.")
	}
	var snapshot source.Snapshot
	err := c.await(ctx, inTheWay, refusal, func(ctx context.Context) (err error) {
		snapshot, err = from.Connect(ctx, c.Config().QueueTimeout)
		return err
	})
	if errors.Is(err, pool.ErrBusy) {
		return nil, pgerr.New(pgerr.TooManyConnections, "no connection to source %q became free within %s", name, c.Config().QueueTimeout).
			WithHint("Try again later, or raise --source-connections or --queue-timeout.")
	}
	if err == nil && c.held != nil {
		c.held[name] = heldSnapshot{snapshot, from}
	}
	return snapshot, err
}

func (c *Client) admit(ctx context.Context, minimum int64, readsSources bool) (grant *memory.Grant, err error) {
	if grant = c.engine.budget.AdmitNow(minimum, !readsSources); grant != nil {
		return grant, nil
	}
	if limit := c.Config().QueueTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, pgerr.New(pgerr.OutOfMemory, "no memory became free within %s", limit).
			WithHint("Try again later, or raise --memory or --queue-timeout."))
		defer cancel()
	}
	holders := c.holders()
	err = c.await(ctx, holders, nil, func(ctx context.Context) (err error) {
		grant, err = c.engine.budget.Admit(ctx, minimum, len(holders) > 0)
		return err
	})
	return grant, err
}
