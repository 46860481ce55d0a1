package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// sourceTimeout is how long starting up, reloading, or altering a server waits for a source that may be down.
const sourceTimeout = 5 * time.Second

// Health is whether a source can be read, as the role in its connection string.
type Health struct {
	Source string
	Err    error
}

// Health returns what is known of each source in use, without asking it.
func (k *Keeper) Health() (all []Health) {
	for _, m := range k.For(Operator).used() {
		if m.source == nil {
			continue // Only users with mappings reach it.
		}
		h := Health{Source: m.name}
		if r := m.reading.Load(); m.isDown() {
			h.Err = r.failure(m.name)
		} else if m.isFailing() {
			h.Err = pgerr.New(pgerr.UnableToConnect, "source %q did not answer when it was last tried", m.name)
		}
		all = append(all, h)
	}
	return all
}

// Probe asks each source in use whether it is there, which brings Health up to date.
func (k *Keeper) Probe(ctx context.Context) { k.ping(ctx, k.For(Operator).used()) }

func (k *Keeper) ping(ctx context.Context, members []*member) {
	var pinging sync.WaitGroup
	for _, m := range members {
		pinging.Go(func() { k.logChange(m, func() { m.ping(ctx) }) })
	}
	pinging.Wait()
}

// readUntried reads the members that have never been tried. One that is down delays it only briefly, and only a RefusalError fails it.
func (k *Keeper) readUntried(ctx context.Context, members []*member) error {
	members = lists.Filter(members, (*member).isUntried)
	k.ping(ctx, members)
	var refusals []error
	// In order, since the first to register a name or a default collation decides it.
	for _, m := range byCollation(members) {
		if m.isUntried() {
			_ = k.read(ctx, m, time.Now()) // The reading keeps the error.
		}
		if refusal, is := errors.AsType[RefusalError](m.reading.Load().err); is && m.configured {
			refusals = append(refusals, refusal.Err)
		}
	}
	return errors.Join(append(refusals, context.Cause(ctx))...)
}

// byCollation returns the members in the order in which they may give the default collation.
func byCollation(members []*member) []*member {
	rank := func(m *member) int64 { return value.Truth(m.source != nil && !m.isCollating()) }
	return slices.SortedStableFunc(slices.Values(members), func(a, b *member) int { return cmp.Compare(rank(a), rank(b)) })
}

// Meet comes before each use of a catalog. It reads those of c's sources that have not been tried under its logins, or not lately.
func (k *Keeper) Meet(ctx context.Context, c *Catalog) {
	if c.untried {
		_ = k.readUntried(ctx, c.used()) // A query that needs a source that failed will say why.
		k.publish()
	}
	k.catchUp(ctx, c)
}

func (k *Keeper) read(ctx context.Context, m *member, since time.Time) (err error) {
	k.logChange(m, func() { err = m.read(ctx, k.registry, k.current.Load().defined, since) })
	return err
}

// logChange runs a try at a source, and logs it if that finds it newly down or back.
func (k *Keeper) logChange(m *member, try func()) {
	before := m.reading.Load().err
	try()
	switch after := m.reading.Load().err; {
	case before == nil && after != nil:
		k.log.Warn("a source is down, and will be tried again", "source", m.name, "error", after)
	case before != nil && after == nil:
		k.log.Info("a source is back", "source", m.name)
	}
}
