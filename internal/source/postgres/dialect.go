package postgres

import (
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source"
)

// plainMoneyScale is the decimals that money has under source.PlainMoney.
const plainMoneyScale = 2

// dialect is what one server can be asked, and what it calls things. It is immutable once loaded.
type dialect struct {
	source           string
	version          int
	utf8             bool
	countsBytes      bool // the source takes each byte for a character
	canExport        bool
	knowsLag         bool
	catalogFirst     bool               // the role's search_path lets nothing hide the built-in operators
	textSearch       string             // its default_text_search_config
	monetary         string             // the lc_monetary that it is read under
	readsCommitted   bool               // so that a lone statement takes its snapshot after its locks
	functions        map[value.OID]bool // the built-in ones that this version has
	ownFunctions     map[*algebra.Function]ownFunction
	types            map[value.OID]*value.Type
	typeNames        map[*value.Type]string
	defaultCollation collate.Spec
	sharesDefault    bool // its default collation is pgsmj's
	collationNames   map[collate.Spec]string
	prober           *prober
}

func newDialect(name string, info *databaseInfo, prober *prober) *dialect {
	d := &dialect{
		source: name, version: info.Version, countsBytes: info.Encoding == "SQL_ASCII",
		ownFunctions: map[*algebra.Function]ownFunction{},
		utf8:         info.Encoding == "UTF8", canExport: info.CanExport, readsCommitted: info.Isolation == "read committed",
		functions:      make(map[value.OID]bool, len(info.Functions)),
		types:          map[value.OID]*value.Type{},
		typeNames:      map[*value.Type]string{},
		collationNames: map[collate.Spec]string{},
		prober:         prober, knowsLag: info.KnowsLag, textSearch: info.TextSearch, monetary: source.PlainMoney,
		catalogFirst: !catalogLater.MatchString(info.SearchPath),
	}
	// Money is stored as a count of the currency's smallest unit, so only a locale with as many decimals reads it rightly.
	if info.MoneyScale != plainMoneyScale {
		d.monetary = info.Monetary
	}
	for _, oid := range info.Functions {
		d.functions[oid] = true
	}
	return d
}

// Vet implements source.Dialect.
func (s *Source) Vet(e *algebra.Expr) error {
	w := s.dialect.Load().newWriter()
	w.inPlan = true
	for c := range (algebra.ColumnSet{}).With(e) {
		w.Bound[c] = w.Attribute("", c)
	}
	w.Expression(e)
	return w.Refusal
}

// Monetary implements source.Evaluator.
func (s *Source) Monetary() string { return s.dialect.Load().monetary }

// TextSearch implements source.Evaluator.
func (s *Source) TextSearch() string { return s.dialect.Load().textSearch }

// Write implements source.Dialect.
func (s *Source) Write(query *source.Query) (string, error) {
	return s.dialect.Load().newWriter().statement(query)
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
