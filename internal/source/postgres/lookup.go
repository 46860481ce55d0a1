package postgres

import (
	"slices"
	"strconv"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A lookup is one statement of the extended protocol, with no transaction, lock or setting around it. To show that its tables
// still match the catalog, it returns all their columns after its own, as NULLs:
//
//	SELECT * FROM (SELECT total FROM orders WHERE id = $1) q LEFT JOIN ONLY orders t0 ON false
//
// The description of the result then describes the tables too, under the statement's own locks. Only a nested loop can make that
// join, so the rows keep their order. What a description does not show is tested by a condition that is evaluated once, before any
// row, and that raises an error if it is false.

// guardFailure is the text that a lookup fails to read as a boolean if an assumption is false. The source's log shows it.
const guardFailure = "pgsmj must read the catalog again"

// maxLookupColumns is well within PostgreSQL's limit. Beyond it, the NULLs would cost more than a round trip does.
const maxLookupColumns = 500

// Lookup implements source.Finder.
func (s *Source) Lookup(query *source.Query, params []*value.Type) *source.Lookup {
	d := s.dialect.Load()
	unfitParam := func(t *value.Type) bool { return !d.utf8 || t.OID >= value.FirstUserOID || needsSettings(t) }
	if !d.readsCommitted || !d.catalogFirst || len(query.Columns)+attributeCount(query.Tables) > maxLookupColumns ||
		slices.ContainsFunc(params, unfitParam) || slices.ContainsFunc(algebra.Types(query.Columns), needsSettings) ||
		len(query.SendForm) > 0 || algebra.ContainsNode(query.Plan, needsTransaction) {
		return nil
	}
	sql := "SELECT * FROM (" + query.SQL + ") q"
	assumed := []string{isCatalogNotLater, "pg_catalog.current_setting('transaction_isolation') = 'read committed'"}
	groups := algebra.ContainsNode(query.Plan, isGroup) // which may rely on a primary key
	for i, table := range query.Tables {
		sql += " LEFT JOIN ONLY " + tableName(table) + " t" + strconv.Itoa(i) + " ON false"
		assumed = append(assumed, d.assumptions(table, []*source.Query{query})...)
		if groups {
			assumed = append(assumed, structureSQL(table))
		}
	}
	sql += " WHERE (CASE WHEN " + conjunction(assumed) + " THEN 'true' ELSE '" + guardFailure + "' END)::boolean"
	return &source.Lookup{SQL: sql, Params: params}
}

func attributeCount(tables []*algebra.Table) (count int) {
	for _, table := range tables {
		count += len(table.Attributes)
	}
	return count
}

// needsTransaction reports whether a node may run code of the source's own, or depend on what setCommands sets.
func needsTransaction(n algebra.Node) bool {
	if scan, is := n.(*algebra.Scan); is && !scan.Table.Plain {
		return true
	}
	return slices.ContainsFunc(algebra.Exprs(n), func(e *algebra.Expr) bool {
		return e.Contains(func(e *algebra.Expr) bool {
			return e.Op == algebra.ConvertIO || needsSettings(e.Type) || callsOwnFunction(e) ||
				e.Func != nil && e.Func.Volatility != algebra.Immutable
		})
	})
}

func callsOwnFunction(e *algebra.Expr) bool {
	return e.Func != nil && e.Func.Schema != "" && !e.Func.BelongsToType()
}

func isGroup(n algebra.Node) bool {
	_, is := n.(*algebra.Group)
	return is
}

// needsSettings reports whether a type's values may be read or written differently under different settings.
func needsSettings(t *value.Type) bool {
	return !t.ReadsInput() || t.Holds(func(t *value.Type) bool {
		return t.Category == value.PseudoCategory || t.Name == "money" || t.Name == "xml" || namesObjects(t)
	})
}
