package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pgsmj/value/collate"
)

// Keeper holds the current Catalog, and reads the sources again when it proves out of date.
type Keeper struct {
	loaders  []Loader
	registry *Registry
	current  atomic.Pointer[Catalog]

	turn         chan struct{} // a lock on what follows, which a waiter can give up on
	descriptions []*Description
	readAt       []time.Time
}

// NewKeeper reads every source's catalog. If defaultCollation is empty, the first source's default serves.
func NewKeeper(ctx context.Context, loaders []Loader, defaultCollation string) (*Keeper, error) {
	k := &Keeper{
		loaders:      loaders,
		registry:     newRegistry(),
		turn:         make(chan struct{}, 1),
		descriptions: make([]*Description, len(loaders)),
		readAt:       make([]time.Time, len(loaders)),
	}
	if defaultCollation != "" {
		if err := k.chooseDefault(ctx, defaultCollation); err != nil {
			return nil, err
		}
	}
	// In order, since the first to register a name or a default collation decides it.
	for i := range loaders {
		if err := k.read(ctx, i); err != nil {
			return nil, err
		}
	}
	k.publish()
	return k, nil
}

// chooseDefault makes the default collation behave as the named one. It takes a reading of its own, since types that are
// registered afterwards depend on it.
func (k *Keeper) chooseDefault(ctx context.Context, name string) error {
	scout, err := NewKeeper(ctx, k.loaders, "")
	if err != nil {
		return err
	}
	named := scout.Current().Collation(name)
	switch {
	case named == nil:
		return fmt.Errorf("no source has a collation called %q to be the default; their pg_collation lists them", name)
	case named.Nondeterministic:
		return fmt.Errorf("collation %q is nondeterministic, which the default cannot be", name)
	}
	chosen := collate.NewDefault(named.Spec)
	chosen.Reference = named.Reference
	k.registry.Collation(chosen)
	return nil
}

// Current returns the latest catalog.
func (k *Keeper) Current() *Catalog { return k.current.Load() }

// Refresh reads again those of the wanted sources that were last read before since, so that statements which stumble over
// the same change share one reading. A source that fails keeps its old description.
func (k *Keeper) Refresh(ctx context.Context, since time.Time, wanted func(source string) bool) error {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var group errgroup.Group
	before := slices.Clone(k.descriptions)
	for i, loader := range k.loaders {
		if wanted(loader.Name()) && k.readAt[i].Before(since) {
			group.Go(func() error { return k.read(ctx, i) })
		}
	}
	err := group.Wait()
	if !slices.Equal(before, k.descriptions) {
		k.publish()
	}
	return err
}

func (k *Keeper) read(ctx context.Context, i int) error {
	start := time.Now()
	d, err := k.loaders[i].Describe(ctx, k.registry, k.descriptions[i])
	if err != nil {
		return err
	}
	if k.readAt[i] = start; d == k.descriptions[i] {
		return nil
	}
	for _, table := range d.Tables {
		table.Schema = SchemaName(table.Source, table.RemoteSchema)
		table.OID = k.registry.OID("table " + table.Source + "\x00" + table.RemoteSchema + "\x00" + table.Name)
	}
	k.descriptions[i] = d
	return nil
}

func (k *Keeper) publish() {
	names := make([]string, len(k.loaders))
	for i, loader := range k.loaders {
		names[i] = loader.Name()
	}
	k.current.Store(assemble(k.registry, names, k.descriptions))
}
