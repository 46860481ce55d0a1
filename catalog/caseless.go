package catalog

// MySQL and SQLite have mixed-case names that their users never quote. So an unquoted name that is no relation's exactly finds one
// of those sources' tables in any case.

import (
	"maps"
	"slices"
	"strings"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// HasCapitals reports whether a name is not all in lower case.
func HasCapitals(name string) bool { return strings.ToLower(name) != name }

// IsCaseless reports whether a table's name and its columns' can be written in any case.
func (c *Catalog) IsCaseless(table *algebra.Table) bool {
	return c.caseless[table.Source] || slices.ContainsFunc(table.Shards, c.IsCaseless)
}

// IsCaselessSource reports whether that holds for a source's tables.
func (c *Catalog) IsCaselessSource(source string) bool { return c.caseless[source] }

// indexSpellings comes after all relations have been added.
func (c *Catalog) indexSpellings() {
	for name := range c.tables {
		if lower := strings.ToLower(name); lower != name {
			c.spellings[lower] = append(c.spellings[lower], name)
		}
	}
	for _, spellings := range c.spellings {
		slices.Sort(spellings)
	}
}

// markCaseless marks the columns that a view has from caseless ones, after doing so for the views that it reads.
func (c *Catalog) markCaseless(r *definition.Relation, visited map[*definition.Relation]bool) {
	if r == nil || r.View == nil || visited[r] {
		return
	}
	visited[r] = true
	mixed := lists.Filter(c.own[r.Schema][r.Name].Attributes, func(a *algebra.Attribute) bool { return HasCapitals(a.Name) })
	if len(mixed) == 0 {
		return
	}
	for _, input := range r.View.Inputs {
		c.markCaseless(c.defined.Relations[input.Key], visited)
		caseless := c.caselessColumnsOf(input)
		for _, a := range mixed {
			a.Caseless = a.Caseless || slices.Contains(caseless, a.Name)
		}
	}
}

// caselessColumnsOf does not need the input's source to be up, since a materialized view is read without it.
func (c *Catalog) caselessColumnsOf(input definition.Input) (names []string) {
	table, _ := c.tableIn(input.Schema, input.Name)
	switch {
	case table == nil && c.caseless[input.Schema], table != nil && c.IsCaseless(table):
		return lists.Map(input.Columns, func(column definition.Column) string { return column.Name })
	case table == nil:
		return nil
	}
	for _, a := range table.Attributes {
		if a.Caseless {
			names = append(names, a.Name)
		}
	}
	return names
}

// otherCases returns the spellings that relations have of a name, but for the name itself.
func (c *Catalog) otherCases(name string) []string {
	lower := strings.ToLower(name)
	return lists.Filter(append([]string{lower}, c.spellings[lower]...), func(other string) bool { return other != name && c.tables[other] != nil })
}

// inAnyCase resolves an unquoted name, given what it means exactly. Another user's view hides a table no more than it would one of its own case.
func (c *Catalog) inAnyCase(name Name, path Path, exact *algebra.Table, err error) (*algebra.Table, error) {
	if err == nil && c.untrustedOwner(exact) == "" {
		return exact, nil
	}
	switch fits := c.fitting(name, path); {
	case len(fits) == 0:
		return exact, err
	case err == nil:
		return nil, c.hidingError(exact, fits[0]).WithHint("Put the name in double quotes.")
	case !pgerr.Is(err, pgerr.UndefinedTable) && (fits[0].Shards == nil || !pgerr.Is(err, pgerr.UnableToConnect)):
		return nil, err // A union has a stand-in for a source that is down, and so need not wait for it.
	case len(fits) == 1:
		return fits[0], nil
	default:
		return nil, pgerr.New(pgerr.AmbiguousAlias, `table name "%s" is ambiguous: it could be %s`, name, listQuoted(fits)).
			WithHint("Qualify the name, or put it in double quotes.")
	}
}

// fitting returns the caseless tables that a name could mean in another case. Under a search path they are those of one schema.
func (c *Catalog) fitting(name Name, path Path) (fits []*algebra.Table) {
	if name.Schema == "" && path.Schemas != nil {
		for _, schemaName := range c.SearchPath(path.Schemas) {
			if schemaName != "" && len(fits) == 0 {
				fits = c.fitting(Name{Schema: schemaName, Table: name.Table}, path)
			}
		}
		return fits
	}
	for _, spelling := range c.otherCases(name.Table) {
		if name.Schema == "" {
			fits = append(fits, lists.Filter(c.sourceTablesNamed(spelling), func(t *algebra.Table) bool {
				return c.own[t.Schema][name.Table] == nil // A view's stored text qualifies the name, which must then mean the same.
			})...)
		} else if table, err := c.exactly(Name{Catalog: name.Catalog, Schema: name.Schema, Table: spelling}, path); err == nil {
			fits = append(fits, table)
		}
	}
	return lists.Filter(fits, c.IsCaseless)
}

// withOtherCases adds to the shards of each name those that spell it otherwise, where case does not count. A MySQL server may keep
// in lower case the names that another does not. An import that cannot be read might be such a shard.
func (c *Catalog) withOtherCases(shards map[string][]*algebra.Table) map[string][]*algebra.Table {
	byLower := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(shards)) {
		byLower[strings.ToLower(name)] = append(byLower[strings.ToLower(name)], name)
	}
	all := maps.Clone(shards)
	for name, own := range shards {
		spellings := byLower[strings.ToLower(name)]
		if len(spellings) == 1 {
			continue
		}
		covered, isCaseless := map[string]bool{}, slices.ContainsFunc(own, c.IsCaseless)
		for _, shard := range own {
			covered[shard.Schema] = true
		}
		for _, spelling := range spellings {
			for _, shard := range shards[spelling] {
				if !covered[shard.Schema] && (isCaseless || c.IsCaseless(shard) || shard.Unreadable != nil) {
					all[name], covered[shard.Schema] = append(slices.Clip(all[name]), shard), true
				}
			}
		}
		slices.SortStableFunc(all[name], func(a, b *algebra.Table) int { return strings.Compare(a.Schema, b.Schema) })
	}
	return all
}

// withCaseHint adds a hint to the error for a missing relation, if some have its name in another case.
func (c *Catalog) withCaseHint(missing *pgerr.Error, name string) *pgerr.Error {
	var others []*algebra.Table
	for _, spelling := range c.otherCases(name) {
		others = append(others, c.tables[spelling]...)
	}
	others = slices.DeleteFunc(others, isHidden)
	if len(others) == 0 {
		return missing
	}
	return missing.WithHint("Perhaps you meant %s.", listQuoted(others))
}

func listQuoted(tables []*algebra.Table) string {
	return strings.Join(lists.Map(tables, func(t *algebra.Table) string { return algebra.QuoteName(t.Schema) + "." + algebra.QuoteName(t.Name) }), " or ")
}
