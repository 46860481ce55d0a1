package engine

import (
	"context"
	"sync/atomic"
	"time"

	"pgsmj/catalog"
	"pgsmj/memory"
	"pgsmj/pgerr"
	"pgsmj/source"
)

// holderPatience bounds the wait of a session that already holds memory or connections, in a suspended portal or a
// snapshot. It could be waiting for itself, or for another such session that is waiting for it.
const holderPatience = 5 * time.Second

// Client is one session's use of the engine. It is not safe for concurrent use.
type Client struct {
	engine *Engine
	draft  *catalog.Draft
	// held has the transaction's snapshots by source, and is nil if each statement takes its own.
	held    map[string]heldSnapshot
	running atomic.Int32 // queries

	temporary temporary
}

type heldSnapshot struct {
	source.Snapshot
	of source.Source
}

// NewClient returns a client outside any transaction.
func (e *Engine) NewClient() *Client { return &Client{engine: e, draft: e.catalogs.NewDraft()} }

// HoldSnapshots makes every statement until EndTransaction see one snapshot per source, as REPEATABLE READ does.
func (c *Client) HoldSnapshots() {
	if c.held == nil {
		c.held = map[string]heldSnapshot{}
	}
}

// EndTransaction releases what HoldSnapshots kept. Every Rows must be closed first. A session ends with it, too.
func (c *Client) EndTransaction() {
	for _, snapshot := range c.held {
		snapshot.Close()
	}
	c.held = nil
}

// snapshot returns a snapshot of a source: the transaction's, or one that the caller must close.
func (c *Client) snapshot(ctx context.Context, from source.Source, isHolder bool) (source.Snapshot, error) {
	name := from.Name()
	if held, found := c.held[name]; found && held.of == from {
		return held.Snapshot, nil
	} else if found {
		return nil, pgerr.New(pgerr.SerializationFailure, "server %q has been altered since this transaction took its snapshot", name)
	}
	if isHolder {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, holderPatience,
			pgerr.New(pgerr.TooManyConnections, "no connection to source %q is free", name).
				WithHint("Close this session's other portals, or raise --source-connections."))
		defer cancel()
	}
	snapshot, err := from.Connect(ctx)
	if err == nil && c.held != nil {
		c.held[name] = heldSnapshot{snapshot, from}
	}
	return snapshot, err
}

func (c *Client) admit(ctx context.Context, minimum int64, holdsGrant bool) (*memory.Grant, error) {
	if holdsGrant {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, holderPatience, pgerr.New(pgerr.OutOfMemory, "out of memory").
			WithDetail("The query needs %s, which is not free while this session's other portals are open.", memory.Format(minimum)).
			WithHint("Close the other portals, or raise --memory."))
		defer cancel()
	}
	return c.engine.budget.Admit(ctx, minimum, holdsGrant)
}
