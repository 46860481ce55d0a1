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

// chooseDefault makes the default collation behave as the named one. It takes readings of its own, since types that are
// registered afterwards depend on it.
func (k *Keeper) chooseDefault(ctx context.Context, members []*member, name string) error {
	known := []*collate.Collation{collate.C}
	isNamed := func(c *collate.Collation) bool { return c.Name == name }
	var failure error
	for _, m := range members {
		if m.source == nil || slices.ContainsFunc(known, isNamed) {
			continue
		}
		if d, err := m.source.Describe(ctx, NewRegistry(), nil); err == nil {
			known = d.Collations
		} else if m.configured {
			failure = err
		}
	}
	named := lists.Find(known, isNamed)
	switch {
	case named == nil && failure != nil:
		return failure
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
