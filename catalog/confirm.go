package catalog

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pgsmj/internal/base/value/collate"
)

// A statement's tables are checked under its locks. Nothing locks the functions, types and collations that it names, so their source is
// asked just before planning. A version that has been seen before stands for a definition that the catalog already has.

// Versioned is a Source that can tell at little cost whether it has redefined something.
type Versioned interface {
	// Versions returns, for each name, text that changes whenever a function, operator, type or collation of that name does.
	Versions(ctx context.Context, names []string) ([]string, error)
}

// Confirm reads again those of c's sources that have redefined any of the names. One that does not answer is left as it was.
func (k *Keeper) Confirm(ctx context.Context, c *Catalog, names []string) {
	var group errgroup.Group
	for _, m := range c.used() {
		source, isVersioned := m.source.(Versioned)
		if !isVersioned || m.isDown() || m.isFailing() {
			continue
		}
		d := m.reading.Load().description
		own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !d.defines(name) })
		if len(own) > 0 {
			group.Go(func() error { return k.confirm(ctx, m, source, own) })
		}
	}
	_ = group.Wait() // A statement that needs the source will meet the same failure.
	k.publish()
}

func (k *Keeper) confirm(ctx context.Context, m *member, source Versioned, names []string) error {
	versions, err := source.Versions(ctx, names)
	if err != nil {
		return err
	}
	since := time.Now()
	for i, name := range names {
		if known, _ := m.versions.Load(name); known == versions[i] {
			continue
		}
		if err := k.read(ctx, m, since); err != nil {
			return err
		}
		m.versions.Store(name, versions[i])
	}
	return nil
}

func (d *Description) defines(name string) bool {
	return slices.ContainsFunc(d.Types, func(t Type) bool { return t.Name == name }) ||
		slices.ContainsFunc(d.Functions, func(f Function) bool { return f.Name == name }) ||
		slices.ContainsFunc(d.Collations, func(c *collate.Collation) bool { return c.Name == name })
}
