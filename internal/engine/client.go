package engine

import (
	"context"

	"pgsmj/catalog"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/sink"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
	"pgsmj/internal/source/stored"
)

// Client is one session's use of the engine. It is not safe for concurrent use.
type Client struct {
	engine *Engine
	user   string
	draft  *catalog.Draft
	stored *stored.Source
	// held has the transaction's snapshots by source, and is nil if each statement takes its own.
	held      map[string]heldSnapshot
	suspended []suspended
	temporary temporaryTables
	kept      keptStatements
}

type heldSnapshot struct {
	source.Snapshot
	of source.Scanner
}

// NewClient returns a client outside any transaction.
func (e *Engine) NewClient(user string) *Client { return e.newClient(user, e.catalogs.NewDraft(user)) }

func (e *Engine) newClient(user string, draft *catalog.Draft) *Client {
	return &Client{engine: e, user: user, draft: draft, stored: &stored.Source{Vault: e.catalogs.Vault(), Draft: draft, User: user}}
}

// Config returns the engine's.
func (c *Client) Config() *Config { return c.engine.Config() }

// Run takes a statement that has no parameters all the way into a sink.
func (c *Client) Run(ctx context.Context, statement *bind.Statement, options *Options, to sink.Sink) (*Prepared, error) {
	prepared, err := c.Prepare(ctx, statement, nil, options)
	if err != nil {
		return nil, err
	}
	prepared.Tentative = true
	q, err := c.Bind(ctx, prepared, nil, nil, options)
	if err != nil {
		return nil, err
	}
	return prepared, q.Run(ctx, to)
}

// Holds reports whether the client has a snapshot of a source, or memory for a query.
func (c *Client) Holds() bool { return c.holdsConnections() || len(c.holders()) > 0 }

func (c *Client) holdsConnections() bool {
	for name := range c.held {
		if isExternal(name) {
			return true
		}
	}
	return false
}

// HoldSnapshots makes every statement until EndTransaction see one snapshot per source, as REPEATABLE READ does.
func (c *Client) HoldSnapshots() {
	if c.held == nil {
		c.held = map[string]heldSnapshot{}
	}
}

// EndTransaction releases what HoldSnapshots kept. Every Execution must be released first. A session ends with it, too.
func (c *Client) EndTransaction() {
	for _, snapshot := range c.held {
		snapshot.Close()
	}
	c.held = nil
}

// snapshot returns a snapshot of a source: the transaction's, or one on the slot, which the caller must close.
func (c *Client) snapshot(ctx context.Context, name string, from source.Scanner, slot pool.Slot) (source.Snapshot, error) {
	if _, isStateless := from.(source.ScanFunc); isStateless {
		return from.Connect(ctx, slot)
	}
	held, found := c.held[name]
	switch {
	case found && held.of == from:
		return held.Snapshot, nil
	case found:
		return nil, pgerr.New(pgerr.SerializationFailure, "server %q has been altered since this transaction took its snapshot", name)
	}
	snapshot, err := from.Connect(ctx, slot)
	if err == nil && c.held != nil {
		c.held[name] = heldSnapshot{snapshot, from}
	}
	return snapshot, err
}
