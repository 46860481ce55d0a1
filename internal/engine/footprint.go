package engine

import (
	"context"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
)

// A statement's text, parse tree and plan are charged to the budget as they are made, beyond an allowance that spares ordinary
// statements the budget's lock and its queue. All statements together may have only a part of the budget, so that they can still be run.
const (
	statementAllowance = memory.MB
	statementPercent   = 75
	// longText is the length from which the parser may take long enough to delay a cancel.
	longText = 64 * memory.KB
)

// Footprint is the memory of the statements in one message, from parsing to their ends. One goroutine at a time may charge it.
type Footprint struct {
	client  *Client
	holders atomic.Int32
	// used is what has been charged, and reserved what the budget has given beyond the allowance.
	used, reserved int64
	account        *memory.Account // of the budget; nil until the allowance is spent
	share          *memory.Account // of the statements' part of it
	holds          bool            // the session had other memory when it began, and so must not wait long
}

// NewFootprint returns an empty one, which the caller holds.
func (c *Client) NewFootprint() *Footprint {
	f := &Footprint{client: c, holds: c.Holds()}
	return f.Hold()
}

// Hold keeps the memory until one more call of Release.
func (f *Footprint) Hold() *Footprint {
	f.holders.Add(1)
	return f
}

// Release gives the memory back, unless another holds it.
func (f *Footprint) Release() {
	if f.holders.Add(-1) == 0 && f.account != nil {
		f.account.Close()
		f.share.Close()
	}
}

// Size returns what has been charged.
func (f *Footprint) Size() int64 { return f.used }

// Rewind forgets what was charged since it had a size, unless that is still held by another than the caller.
func (f *Footprint) Rewind(size int64) {
	if f.holders.Load() == 1 {
		f.used = size
	}
}

// charger returns the function that charges f until ctx ends. If f is nil, that only watches ctx.
func (f *Footprint) charger(ctx context.Context) func(int64) error {
	return func(bytes int64) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if f == nil {
			return nil
		}
		return f.Charge(ctx, bytes)
	}
}

// Charge adds to the footprint, and waits for room if it must. A negative size takes away.
func (f *Footprint) Charge(ctx context.Context, bytes int64) error {
	if lacking := f.used + bytes - statementAllowance - f.reserved; lacking > 0 {
		if err := f.reserve(ctx, lacking); err != nil {
			return err
		}
	}
	f.used += bytes
	return nil
}

func (f *Footprint) reserve(ctx context.Context, bytes int64) error {
	e := f.client.engine
	limit := e.statements.Limit()
	if f.reserved+bytes > limit {
		return pgerr.New(pgerr.OutOfMemory, "the statement is too large for the memory budget").
			WithDetail("Its parse tree and plan need at least %s, and may have %s, which is %d%% of --memory.",
				memory.Format(f.reserved+bytes), memory.Format(limit), statementPercent).
			WithHint("Raise --memory, or divide the statement.")
	}
	bytes = min(max(bytes, memory.MB/4), limit-f.reserved)
	if f.account == nil {
		f.account, f.share = e.budget.Account(), e.statements.Account()
	}
	if err := f.take(ctx, e.statements, f.share, bytes); err != nil {
		return err
	}
	if err := f.take(ctx, e.budget, f.account, bytes); err != nil {
		f.share.Shrink(bytes)
		return err
	}
	f.reserved += bytes
	return nil
}

// take grows an account. Two that wait while they hold memory may be waiting for each other, so those wait only briefly.
func (f *Footprint) take(ctx context.Context, budget *memory.Budget, account *memory.Account, bytes int64) error {
	const retryInterval = 10 * time.Millisecond
	patience := f.client.Config().QueueTimeout
	if (f.holds || f.reserved > 0) && (patience == 0 || patience > holderPatience) {
		patience = holderPatience
	}
	for start := time.Now(); !account.Demand(bytes); {
		if patience > 0 && time.Since(start) > patience {
			return pgerr.New(pgerr.OutOfMemory, "no memory for the statement's parse tree and plan became free within %s", patience).
				WithDetail("Other statements have %s of %s.", memory.Format(budget.Used()-f.reserved), memory.Format(budget.Limit())).
				WithHint("Try again later, or raise --memory.")
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
	return nil
}

// settle gives back what was reserved for the parser and for drafts of the plan. f may be nil.
func (f *Footprint) settle() {
	if f == nil {
		return
	}
	if needed := max(0, f.used-statementAllowance); needed < f.reserved {
		f.account.Resize(needed)
		f.share.Resize(needed)
		f.reserved = needed
	}
}

// Parse is bind.Parse within the footprint. The parser cannot be stopped, so if ctx ends it is left to finish by itself. The
// footprint may then only be released.
func (f *Footprint) Parse(ctx context.Context, sql string) ([]*bind.Statement, error) {
	if len(sql) < longText {
		return bind.ParseCharged(sql, f.charger(ctx))
	}
	var statements []*bind.Statement
	done := make(chan error, 1)
	f.Hold()
	go func() {
		var err error
		defer func() { done <- err }()
		defer f.Release()
		defer pgerr.Recover(&err)
		statements, err = bind.ParseCharged(sql, f.charger(ctx))
	}()
	select {
	case err := <-done:
		return statements, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
