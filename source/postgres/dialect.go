package postgres

import (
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
	readsCommitted   bool               // so that a lone statement takes its snapshot after its locks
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
		utf8:         info.Encoding == "UTF8", canExport: info.CanExport, readsCommitted: info.Isolation == "read committed",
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

// Vet implements source.Dialect.
func (s *Source) Vet(e *algebra.Expr) error {
	w := writer{dialect: s.dialect.Load()}
	w.bound = map[*algebra.Column]fragment{}
	for c := range (algebra.ColumnSet{}).With(e) {
		if w.bound[c] = w.derived("", c.Type, nil); c.Attribute != nil {
			w.bound[c] = w.attribute("", c.Attribute)
		}
	}
	w.write(e)
	return w.refusal
}

// Write implements source.Dialect.
func (s *Source) Write(query *source.Query) (string, error) {
	return s.dialect.Load().statement(query, nil)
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
