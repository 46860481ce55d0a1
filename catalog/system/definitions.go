package system

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
)

const (
	quotedName = `"(?:[^"]|"")+"`
	identifier = quotedName + `|[\pL_][\pL\pN_$]*`
)

var (
	namePart = regexp.MustCompile(`^(?:` + quotedName + `|[^\s."][^\s.]*)`)
	// sqlToken matches what may hold a name. Its groups are a literal's text, its cast to regclass, a cast's colons before a
	// name, the name's two parts, and the parenthesis of a call.
	sqlToken = regexp.MustCompile(`'((?:[^']|'')*)'(::regclass)?|(::)?(` + identifier + `)(?:\.(` + identifier + `)(\()?)?`)
)

// localize rewrites SQL that a source wrote, with the names that its tables, types and functions have here.
func (v *View) localize(source, sql string) string {
	if source == "" || !strings.Contains(sql, ".") {
		return sql
	}
	return sqlToken.ReplaceAllStringFunc(sql, func(token string) string {
		group := sqlToken.FindStringSubmatch(token)
		switch {
		case group[2] != "":
			if name, err := splitName(strings.ReplaceAll(group[1], "''", "'")); err == nil && name.Schema != "" {
				return "'" + strings.ReplaceAll(v.localName(source, name.Schema, name.Table), "'", "''") + "'::regclass"
			}
		case group[5] != "":
			schema, name := unquote(group[4]), unquote(group[5])
			// Anything else is an alias and a column.
			if group[3] != "" || group[6] != "" || v.directories()[0].remote[remoteName{source, schema, name}] != nil {
				return group[3] + v.localName(source, schema, name) + group[6]
			}
		}
		return token
	})
}

func (v *View) localName(source, remoteSchema, name string) string {
	if c := v.directories()[0].remote[remoteName{source, remoteSchema, name}]; c != nil {
		return v.className(c)
	}
	schema := catalog.SchemaName(source, remoteSchema)
	return qualifyUnless(v.onPath(schema), schema, name)
}

// prettyExpression returns one of a table's expressions with fewer parentheses.
func prettyExpression(table *algebra.Table, sql string) string {
	for _, a := range table.Attributes {
		if a.Default == sql {
			return cmp.Or(a.PrettyDefault, sql)
		}
	}
	for _, index := range table.Indexes {
		if index.Predicate == sql {
			return index.PrettyPredicate
		}
	}
	return sql
}

// viewDefinition returns "" for a view of the system's, which has no SQL.
func (v *View) viewDefinition(ctx context.Context, view *class, pretty bool) (string, error) {
	switch table := view.table; {
	case view.kind != 'v' && view.kind != 'm' || table.IsSystem():
		return "", nil
	case table.View != nil:
		return " " + table.View.SQL + ";", nil
	default:
		sql, err := table.Definition(ctx, pretty)
		return v.localize(table.Source, sql), err
	}
}

func (v *View) indexDefinition(c *class, pretty bool) string {
	index, on := c.index, qualifyUnless(false, c.table.Schema, c.table.Name)
	heading, rest := "CREATE INDEX ", index.Definition
	if index.Unique {
		heading = "CREATE UNIQUE INDEX "
	}
	if pretty {
		on, rest = v.className(find(v, classes, c.table.OID)), cmp.Or(index.Pretty, rest)
	}
	return heading + algebra.QuoteName(c.name) + " ON " + on + " " + v.localize(c.table.Source, rest)
}

// indexTerm returns the name or the expression of an index's nth column.
func (v *View) indexTerm(c *class, n int) string {
	switch {
	case n < 1 || n > len(c.attributes):
		return ""
	case c.index.Terms == nil:
		return algebra.QuoteName(c.attributes[n-1].Name)
	}
	return v.localize(c.table.Source, c.index.Terms[n-1])
}

func (v *View) constraintDefinition(source string, c *algebra.Constraint, pretty bool) string {
	if pretty && c.Pretty != "" {
		return v.localize(source, c.Pretty)
	}
	return v.localize(source, c.Definition)
}
