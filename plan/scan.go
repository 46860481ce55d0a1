package plan

import (
	"fmt"
	"slices"

	"pgsmj/algebra"
	"pgsmj/exec"
	"pgsmj/memory"
	"pgsmj/pgerr"
	"pgsmj/source"
)

const (
	// parallelBytes is the size from which a table is read over several connections.
	parallelBytes = 16 * memory.MB
	// lookupRows is the most rows that a filter is taken to find through an index, where more streams only cost.
	lookupRows = 100
)

// scan reads the needed columns of the rows that meet the conditions. limit, if not 0, is how many will be used.
func (p *planner) scan(n *algebra.Scan, conditions []*algebra.Expr, needed algebra.ColumnSet, limit int64) *step {
	table, dialect := n.Table, p.Dialects[n.Table.Source]
	query := &source.Query{Table: table, Only: n.Only, SendForm: p.sendForm, Streams: 1}
	if query.Sample = n.Sample; n.Sample != nil {
		p.vetConstants(algebra.Exprs(n))
		if !all(algebra.Exprs(n), func(e *algebra.Expr) bool { return e.Op == algebra.Const }) {
			check(pgerr.Unsupported("a TABLESAMPLE whose arguments are not constants"))
		}
	}
	var local []*algebra.Expr
	p.vetConstants(conditions)
	for _, e := range conditions {
		// A condition that can fail must not overtake one that stays here, which may be its guard.
		if p.Pushdown && (len(local) == 0 || cannotFail(e)) && dialect.CanFilter(e) {
			query.Filters = append(query.Filters, e)
		} else {
			local = append(local, e)
		}
	}
	rows := max(1, table.Rows*selectivity(query.Filters...))
	large := (table.Bytes == 0 || table.Bytes >= parallelBytes) && (len(query.Filters) == 0 || rows > lookupRows)
	switch {
	case limit > 0 && p.Pushdown && len(local) == 0:
		query.Limit = limit
	case table.Splittable && n.Sample == nil && (large || p.Eager):
		query.Streams = p.Workers
	}
	query.Columns = needed.With(local...).Filter(n.Output)
	query.SQL = dialect.Write(query)
	p.plan.Queries = append(p.plan.Queries, query)
	p.plan.Minimum += int64(query.Streams) * source.StreamMemory

	s := &step{op: &exec.Scan{Query: query}, columns: query.Columns, streams: query.Streams, rows: rows}
	s.label = fmt.Sprintf("Foreign Scan on %s.%s", algebra.QuoteName(table.Schema), algebra.QuoteName(table.Name))
	if n.Alias != table.Name {
		s.label += " " + algebra.QuoteName(n.Alias)
	}
	s.details = slices.Concat([]detail{note("Source", table.Source), note("Remote SQL", query.SQL)}, parallelism("Streams", s.streams))
	return p.filter(s, local)
}

// cannotFail reports whether e raises no error, whatever the row.
func cannotFail(e *algebra.Expr) bool {
	return !e.Contains(func(e *algebra.Expr) bool {
		if e.Op == algebra.ConvertIO {
			return e.Args[0].Op != algebra.Const
		}
		return e.Func != nil && !e.Func.Leakproof && !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, e.Func.NativeName())
	})
}
