package postgres

import (
	"fmt"
	"strings"

	"pgsmj/algebra"
	"pgsmj/source"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// dialect is what one server can be asked, and what it calls things. It is immutable once loaded.
type dialect struct {
	source           string
	version          int
	utf8             bool
	countsBytes      bool // the source takes each byte for a character
	canExport        bool
	functions        map[value.OID]bool // the built-in ones that this version has
	ownFunctions     map[*algebra.Function]ownFunction
	types            map[value.OID]*value.Type
	typeNames        map[*value.Type]string
	defaultCollation collate.Spec
	sharesDefault    bool // its default collation is pgsmj's
	collationNames   map[collate.Spec]string
}

func newDialect(source string, info *databaseInfo) *dialect {
	d := &dialect{
		source: source, version: info.Version, countsBytes: info.Encoding == "SQL_ASCII",
		ownFunctions: map[*algebra.Function]ownFunction{},
		utf8:         info.Encoding == "UTF8", canExport: info.CanExport,
		functions:      make(map[value.OID]bool, len(info.Functions)),
		types:          map[value.OID]*value.Type{},
		typeNames:      map[*value.Type]string{},
		collationNames: map[collate.Spec]string{},
	}
	for _, oid := range info.Functions {
		d.functions[oid] = true
	}
	return d
}

// CanFilter implements source.Dialect.
func (s *Source) CanFilter(condition *algebra.Expr) bool {
	w := writer{dialect: s.dialect.Load()}
	w.write(condition)
	return !w.refused && !condition.IsVolatile() // The writer may repeat a part.
}

// Write implements source.Dialect.
func (s *Source) Write(query *source.Query) string {
	w := writer{dialect: s.dialect.Load()}
	columns := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		if columns[i] = algebra.QuoteName(c.Attribute.Name); !c.Type.HasBinary() {
			// format gives the type's output form, which a cast to text does not always. IS NULL would look inside a row.
			columns[i] = fmt.Sprintf("CASE pg_catalog.num_nulls(%[1]s) WHEN 0 THEN pg_catalog.format('%%s', %[1]s) END", columns[i])
		}
	}
	sql := strings.TrimSpace("SELECT "+strings.Join(columns, ", ")) + " FROM "
	if query.Only {
		sql += "ONLY "
	}
	sql += tableName(query.Table)
	if sample := query.Sample; sample != nil {
		if sql += " TABLESAMPLE " + sample.Method + " (" + w.write(sample.Percent).sql + ")"; sample.Seed != nil {
			sql += " REPEATABLE (" + w.write(sample.Seed).sql + ")"
		}
	}
	if len(query.Filters) > 0 {
		sql += " WHERE " + strings.Join(texts(w.writeAll(query.Filters)), " AND ")
	}
	if query.Limit > 0 {
		sql += fmt.Sprintf(" LIMIT %d", query.Limit)
	}
	return sql
}

func tableName(table *algebra.Table) string { return qualified(table.RemoteSchema, table.Name) }

func qualified(schema, name string) string {
	return algebra.QuoteName(schema) + "." + algebra.QuoteName(name)
}

// literal quotes text so that it reads the same whatever standard_conforming_strings is.
func literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}
