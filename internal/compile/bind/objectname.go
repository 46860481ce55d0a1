package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/internal/base/pgerr"
)

// objectName splits the name of a function, operator, type or collation. Like a table's, one of three parts starts with
// this database or with a source.
func (b *binder) objectName(nodes []*pg.Node, location int32) (schema, name string) {
	schema, name = splitName(nodes)
	switch parts := names(nodes); {
	case len(parts) > 3:
		failAt(location, pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, "."))
	case len(parts) == 3 && parts[0] != b.Path.Database:
		schema = catalog.SchemaName(parts[0], schema)
		if !b.hasSchema(schema) {
			failAt(location, pgerr.FeatureNotSupported, "cross-database references are not implemented: %s", strings.Join(parts, "."))
		}
	}
	return schema, name
}

func (b *binder) hasSchema(name string) bool {
	return name == "information_schema" || b.Catalog.FirstSchema([]string{name}) != ""
}

// checkSchema fails if a name is qualified by a schema that does not exist.
func (b *binder) checkSchema(name string, location int32) {
	if name != "" && !b.hasSchema(name) {
		failAt(location, pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
}
