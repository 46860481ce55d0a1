package catalog

// A source that has very many tables lists them as outlines, which have a name and no columns. A table is described in full when a
// statement first names it, and all of them are when a statement reads the system catalogs.

import (
	"context"
	"slices"
	"time"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

const (
	// ListingLife is how long a Listing, and what is made from it, is kept after its last use.
	ListingLife = 10 * time.Minute
	// describeTimeout bounds the wait for one table's description.
	describeTimeout = 10 * time.Second
)

// Details describes in full the tables that a Description has as outlines. The tables that it returns have been named by
// Registry.NameTable. It is safe for concurrent use.
type Details interface {
	// Describe returns the same table for as long as the Description is the source's latest. If the table changes, or is to be
	// forgotten, the source gives a new Description.
	Describe(ctx context.Context, outline *algebra.Table) (*algebra.Table, error)
	// Described is Describe without asking the source. It may return nil.
	Described(outline *algebra.Table) *algebra.Table
	// Use describes some tables in one request, ahead of Describe.
	Use(ctx context.Context, outlines []*algebra.Table) error
	// Keep is Use, and forgets them only when they change.
	Keep(ctx context.Context, outlines []*algebra.Table) error
	// List describes all the tables as they are now. If none has changed, it returns what it did last.
	List(ctx context.Context) (*Listing, error)
	// Listed is List without asking the source. It may return nil.
	Listed() *Listing
}

// Listing has a source's tables in full. It is immutable.
type Listing struct {
	Tables map[value.OID]*algebra.Table // by pgsmj's OID
}

// detailsOf returns what can describe an outline, and the member that it belongs to.
func (c *Catalog) detailsOf(outline *algebra.Table) (Details, *member) {
	at := slices.IndexFunc(c.members, func(m *member) bool { return m.name == outline.Source })
	return c.readings[at].description.Details, c.members[at]
}

// inFull returns a table with its columns. It gives the same pointer each time.
func (c *Catalog) inFull(ctx context.Context, table *algebra.Table) (*algebra.Table, error) {
	if !table.Outline {
		return table, nil
	}
	if table.Shards != nil {
		return c.unionInFull(ctx, table)
	}
	details, m := c.detailsOf(table)
	full := details.Described(table)
	if full == nil {
		if c.assembling && (m.isDown() || m.isFailing()) { // Other users' catalogs would wait too.
			return nil, pgerr.New(pgerr.UnableToConnect, "source %q did not answer when it was last tried", m.name)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, describeTimeout,
			pgerr.New(pgerr.UnableToConnect, `source %q did not describe table "%s" within %s`, m.name, table.Name, describeTimeout))
		defer cancel()
		var err error
		full, err = details.Describe(ctx, table)
		if err != nil {
			return nil, err
		}
	}
	if full.OID == table.OID {
		return full, nil
	}
	imported, _ := c.inFulls.LoadOrStore(table, importedAs(table, full))
	return imported.(*algebra.Table), nil
}

// isInFull reports whether inFull has returned a table for an imported outline.
func (c *Catalog) isInFull(imported, table *algebra.Table) bool {
	full, _ := c.inFulls.Load(imported)
	return full == table
}

// importedAs returns a source's table under the name of an import of it.
func importedAs(imported, original *algebra.Table) *algebra.Table {
	table := *original
	table.Schema, table.OID = imported.Schema, imported.OID
	return &table
}

// Listings describes all the tables that the catalog has as outlines. A source that cannot be reached gives its last listing, if any.
func (c *Catalog) Listings(ctx context.Context) (listings []*Listing, err error) {
	for name, d := range c.Descriptions() {
		if d.Details == nil {
			continue
		}
		listing := d.Details.Listed()
		if !c.IsDown(name) {
			switch latest, err := d.Details.List(ctx); {
			case err == nil:
				listing = latest
			case !pgerr.Is(err, pgerr.UnableToConnect) && !pgerr.Is(err, pgerr.ConnectionFailure):
				return nil, err
			}
		}
		if listing != nil {
			listings = append(listings, listing)
		}
	}
	return listings, nil
}

// OutlinesSuffice reports whether the outlines say for sure which tables the user may read some of. A source does not watch the grants
// on their columns, so they do only if the user may read every table whole.
func (c *Catalog) OutlinesSuffice() bool {
	return !slices.ContainsFunc(c.allTables(), func(t *algebra.Table) bool { return t.Outline && t.Forbidden })
}

// ListedTables is Tables with the hidden ones too, and with each outline in full if one of the listings has it.
func (c *Catalog) ListedTables(listings []*Listing) []*algebra.Table {
	return lists.Map(c.allTables(), func(table *algebra.Table) *algebra.Table { return c.listed(table, listings) })
}

func (c *Catalog) listed(table *algebra.Table, listings []*Listing) *algebra.Table {
	if !table.Outline {
		return table
	}
	if table.Shards != nil {
		return c.listedUnion(table, listings)
	}
	oid := c.registry.TableOID(table)
	for _, listing := range listings {
		switch full := listing.Tables[oid]; {
		case full == nil:
		case oid == table.OID:
			return full
		default:
			return importedAs(table, full)
		}
	}
	return table
}

// keepViewInputs has the tables that views read described in one request, since assembling a catalog looks at the columns of each.
func keepViewInputs(ctx context.Context, source string, d *Description, defined *definition.Set) {
	inputs := map[definition.Key]bool{} // by the names that clients see the source's own tables under
	for _, r := range defined.Relations {
		if r.Object().Kind != definition.ViewKind {
			continue
		}
		for _, input := range r.View.Inputs {
			key := input.Key
			if own := defined.Relations[key]; own != nil && own.Import != nil && own.Import.Server == source {
				key.Schema = SchemaName(source, own.Import.Schema)
			}
			inputs[key] = true
		}
	}
	outlines := lists.Filter(d.Tables, func(t *algebra.Table) bool { return inputs[definition.Key{Schema: t.Schema, Name: t.Name}] })
	_ = d.Details.Keep(ctx, outlines) // What it has not described is asked for singly, and a statement that needs that says why it fails.
}
