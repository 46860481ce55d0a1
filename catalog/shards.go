package catalog

// A shard set is a schema whose tables are the unions of those of one name in other schemas. A union is never smaller than it
// should be: it has the shards that the user may not read, and a stand-in for each source that has never answered. Reading either
// fails, unless a filter rules it out.

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// ShardSet names a schema of unions, and the schemas that it is made from. In a pattern, * stands for any text and ? for a character.
type ShardSet struct {
	Name     string
	Patterns []string
}

func (s ShardSet) matches(schemaName string) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ReplaceAll(schemaName, "/", "\x00")) // To Match, a slash would end a *.
		return matched
	})
}

// mayMatchIn reports whether a pattern could match any schema of a source.
func (s ShardSet) mayMatchIn(source string) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		start, _, _ := strings.Cut(strings.ReplaceAll(pattern, "?", "*"), "*")
		return s.matches(source) || strings.HasPrefix(start, source+"_") || start != pattern && strings.HasPrefix(source+"_", start)
	})
}

// shardSchemas returns the schemas that a set is now made from, in order.
func (c *Catalog) shardSchemas(set ShardSet) []string {
	isOfSource := func(s *schema) bool { return s.source != "" }
	return lists.Filter(c.Schemas(), func(name string) bool {
		return set.matches(name) && (c.own[name] != nil || slices.ContainsFunc(c.schemas[name], isOfSource))
	})
}

// addShardSet comes after the imports, which can be shards, and before the views, which can read unions.
func (c *Catalog) addShardSet(set ShardSet) {
	shards := map[string][]*algebra.Table{}
	for _, name := range c.shardSchemas(set) {
		for _, table := range c.sourceTablesIn(name) {
			shards[table.Name] = append(shards[table.Name], table)
		}
	}
	shards = c.withOtherCases(shards)
	unions, standIns := &schema{remote: set.Name, tables: map[string]*algebra.Table{}}, c.standIns(set)
	if len(standIns) > 0 {
		unions.incomplete = standIns[0].Unreadable
	}
	for name, found := range shards {
		union := &algebra.Table{Schema: set.Name, Name: name, OID: c.registry.OID("union " + set.Name + "\x00" + name), Hidden: true, Analyzed: true}
		union.Shards = slices.Concat(found, standIns)
		for _, shard := range found {
			union.Outline, union.Hidden = union.Outline || shard.Outline, union.Hidden && shard.Hidden
			union.Forbidden = union.Forbidden || shard.Forbidden
		}
		if !slices.ContainsFunc(found, func(shard *algebra.Table) bool { return shard.Unreadable == nil }) {
			c.unavailable[union] = pgerr.From(found[0].Unreadable)
		} else if !union.Outline {
			if err := c.unite(union); err != nil {
				c.unavailable[union] = pgerr.From(err)
			}
		}
		unions.tables[name] = union
		c.tables[name] = append(c.tables[name], union)
	}
	c.schemas[set.Name] = append(c.schemas[set.Name], unions)
}

// warnOfEmptySets logs the sets that match no schema, whose patterns may be misspelt.
func (k *Keeper) warnOfEmptySets() {
	c := k.For(Operator)
	for _, set := range c.configured.Shards {
		if len(c.shardSchemas(set)) == 0 && len(c.standIns(set)) == 0 {
			k.log.Warn("no schema matches a set of shards yet", "shards", set.Name, "patterns", strings.Join(set.Patterns, ","))
		}
	}
}

// sourceTablesIn returns the tables of sources that appear in a schema. An import that cannot be read is a stand-in.
func (c *Catalog) sourceTablesIn(schemaName string) (tables []*algebra.Table) {
	for _, s := range c.schemas[schemaName] {
		if s.source != "" {
			tables = slices.AppendSeq(tables, maps.Values(s.tables))
		}
	}
	for _, imported := range c.own[schemaName] {
		if why := c.unavailable[imported]; why != nil {
			imported = &algebra.Table{Schema: schemaName, Name: imported.Name, Unreadable: why}
		}
		tables = append(tables, imported)
	}
	return tables
}

// standIns returns a table for each source that may have shards of a set, but has never been read.
func (c *Catalog) standIns(set ShardSet) (tables []*algebra.Table) {
	for _, source := range c.sources {
		if why := c.unreadable[source]; why != nil && set.mayMatchIn(source) {
			why = why.WithHint(`It may hold shards of "%s". To read others without it, name them: WHERE %s IN (…).`, set.Name, algebra.ShardColumn)
			tables = append(tables, &algebra.Table{Schema: source, Name: source, Unreadable: why})
		}
	}
	return tables
}

// unite gives a union its columns and its size. None of its shards may be an outline.
func (c *Catalog) unite(union *algebra.Table) (err error) {
	for _, shard := range union.Shards {
		union.Rows, union.Bytes = union.Rows+shard.Rows, union.Bytes+shard.Bytes
	}
	union.Attributes, err = c.configured.UniteShards(c, union)
	return err
}

// unitedFrom returns an outline of a union in full, given its shards in full.
func (c *Catalog) unitedFrom(outline *algebra.Table, shards []*algebra.Table) (*algebra.Table, error) {
	union := *outline
	union.Outline, union.Shards = false, shards
	return &union, c.unite(&union)
}

// unionInFull is inFull for a union. Each source describes its shards in one request.
func (c *Catalog) unionInFull(ctx context.Context, outline *algebra.Table) (*algebra.Table, error) {
	if known, found := c.inFulls.Load(outline); found {
		return known.(*algebra.Table), nil
	}
	bySource := map[string][]*algebra.Table{}
	for _, shard := range lists.Filter(outline.Shards, func(t *algebra.Table) bool { return t.Outline }) {
		bySource[shard.Source] = append(bySource[shard.Source], shard)
	}
	for _, outlines := range bySource {
		if details, m := c.detailsOf(outlines[0]); !m.isDown() && !m.isFailing() {
			limited, cancel := context.WithTimeout(ctx, describeTimeout)
			_ = details.Use(limited, outlines) // What it has not described is asked for singly, which says why it fails.
			cancel()
		}
	}
	shards := make([]*algebra.Table, len(outline.Shards))
	for i, shard := range outline.Shards {
		full, err := c.inFull(ctx, shard)
		if err != nil {
			return nil, err
		}
		shards[i] = full
	}
	union, err := c.unitedFrom(outline, shards)
	if err != nil {
		return nil, err
	}
	first, _ := c.inFulls.LoadOrStore(outline, union)
	return first.(*algebra.Table), nil
}

// listedUnion returns an outline of a union with the columns that some listings give it, unless those do not go together.
func (c *Catalog) listedUnion(outline *algebra.Table, listings []*Listing) *algebra.Table {
	union, err := c.unitedFrom(outline, lists.Map(outline.Shards, func(shard *algebra.Table) *algebra.Table { return c.listed(shard, listings) }))
	if err != nil {
		return outline
	}
	return union
}

// describe names a schema in an error.
func (s *schema) describe() string {
	if s.source == "" {
		return "a set of shards"
	}
	return `schema "` + s.remote + `" of source "` + s.source + `"`
}

// find returns a schema's table, or nil. The error is for a name that a source which has never been read may have.
func (s *schema) find(name string, own *algebra.Table) (*algebra.Table, error) {
	if table := cmp.Or(own, s.tables[name]); table != nil {
		return table, nil
	}
	return nil, s.incomplete
}
