package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// The default collation is the first PostgreSQL source's, whether or not that source is up at the start. Until it has answered, the
// other sources are described under a stand-in, and afterwards they are described again.

// newUnicodeDefault returns the default collation for when no source gives one.
func newUnicodeDefault() *collate.Collation {
	c := collate.NewDefault(collate.Unicode)
	c.Hosted = true
	return c
}

// hostCollation returns the collation that this host has under a name, or nil. Where a source has collations, only that source can say
// what a locale's name means, but pg_c_utf8 means the same everywhere.
func (c *Catalog) hostCollation(name string) *collate.Collation {
	if givesDefault(c.members) != "" && name != "pg_c_utf8" {
		return nil
	}
	hosted, _ := collate.OnHost(name)  // A name that it lacks is like any other that is unknown.
	if hosted != nil && c.assembling { // A definition names it, so the catalogs must list it.
		c.addCollations([]*collate.Collation{hosted})
	}
	return hosted
}

// givesDefault returns the first configured source that has collations, or "".
func givesDefault(members []*member) string {
	if m := lists.Find(members, func(m *member) bool { return m.configured && m.isCollating() }); m != nil {
		return m.name
	}
	return ""
}

// awaitDefault sets the stand-in: the collation that the data folder recorded, or else one under which nothing can be sorted.
func (k *Keeper) awaitDefault(members []*member, defined *definition.Set) {
	source := givesDefault(members)
	var standIn *collate.Collation
	hasServersOnly := !slices.ContainsFunc(members, func(m *member) bool { return m.configured })
	switch recorded := defined.Collation; {
	case recorded != nil && (hasServersOnly || source != "" && (recorded.Fingerprint != "" || recorded.Bytewise())):
		standIn = collate.NewDefault(recorded.Spec)
		standIn.Reference = func() (collate.Fingerprint, error) { return recorded.Fingerprint, nil }
		standIn.Hosted = recorded.Spec == collate.Unicode
	case source != "":
		standIn = collate.NewUnknown(pgerr.New(pgerr.UnableToConnect, "source %q has not answered yet", source).
			WithDetail("It gives the default collation, which this statement needs.").
			WithHint(`Write COLLATE "C", or start pgsmj with --default-collation.`))
	}
	k.registry.await(source, standIn)
}

// defaultToRecord returns the default collation for the data folder, or nil if it is not known yet.
func (k *Keeper) defaultToRecord() *definition.Collation {
	c := k.registry.knownDefault()
	if c == nil || k.registry.awaitedSource() != "" {
		return nil
	}
	fingerprint, _ := c.Fingerprint() // Without one, the record never stands in for a source.
	return &definition.Collation{Spec: c.Spec, Fingerprint: fingerprint}
}

// adoptDefault describes again those of c's sources that were described under a stand-in which has since been replaced.
func (k *Keeper) adoptDefault(ctx context.Context, c *Catalog) {
	defer k.publish()
	for _, m := range c.used() {
		if !m.isDown() && m.hasStandIn(k.registry) {
			_ = k.read(ctx, m, time.Now()) // The reading keeps the error.
		}
	}
}

// hasStandIn reports whether m's description has another default collation than the registry now has.
func (m *member) hasStandIn(registry *Registry) bool {
	d := m.reading.Load().description
	if d == nil {
		return false
	}
	own := lists.Find(d.Collations, (*collate.Collation).IsDefault)
	return own != nil && own != registry.knownDefault()
}

// chooseDefault makes the default collation behave as a source's of that name, or else as this host's. It takes readings of its own,
// since types that are registered afterwards depend on it.
func (k *Keeper) chooseDefault(ctx context.Context, members []*member, name string) error {
	known := []*collate.Collation{collate.C}
	isNamed := func(c *collate.Collation) bool { return c.Name == name }
	var failure error
	for _, m := range members {
		if !m.isCollating() || slices.ContainsFunc(known, isNamed) {
			continue
		}
		if d, err := m.source.Describe(ctx, NewRegistry(), nil); err == nil {
			known = d.Collations
		} else if m.configured {
			failure = err
		}
	}
	named := lists.Find(known, isNamed)
	if named == nil && failure != nil {
		return failure
	}
	if named == nil {
		var err error
		named, err = collate.OnHost(name)
		if err != nil {
			return fmt.Errorf("the default collation %q is neither in a source's pg_collation nor on this host. %w", name, err)
		}
	}
	if named.Nondeterministic {
		return fmt.Errorf("collation %q is nondeterministic, which the default cannot be", name)
	}
	chosen := collate.NewDefault(named.Spec)
	chosen.Reference, chosen.Hosted = named.Reference, named.Hosted
	k.registry.Collation(chosen)
	return nil
}
