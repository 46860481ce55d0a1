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
	if table.Source == "" {
		return p.localScan(n, conditions, needed)
	}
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
	s.label = scanLabel("Foreign Scan", n)
	s.details = slices.Concat([]detail{note("Source", table.Source), note("Remote SQL", query.SQL)}, parallelism("Streams", s.streams))
	return p.filter(s, local)
}

// localScan reads a table that pgsmj holds.
func (p *planner) localScan(n *algebra.Scan, conditions []*algebra.Expr, needed algebra.ColumnSet) *step {
	if n.Sample != nil {
		check(pgerr.Unsupported("TABLESAMPLE on a table that is not a source's").WithHint("Filter on random()."))
	}
	query := &source.Query{Table: n.Table, Columns: needed.With(conditions...).Filter(n.Output), Streams: 1}
	p.plan.Queries = append(p.plan.Queries, query)
	p.plan.Minimum += source.StreamMemory
	s := &step{op: &exec.Scan{Query: query}, columns: query.Columns, streams: 1, rows: max(1, n.Table.Rows), label: scanLabel("Seq Scan", n)}
	return p.filter(s, conditions)
}

func scanLabel(kind string, n *algebra.Scan) string {
	label := fmt.Sprintf("%s on %s.%s", kind, algebra.QuoteName(n.Table.Schema), algebra.QuoteName(n.Table.Name))
	if n.Alias != n.Table.Name {
		label += " " + algebra.QuoteName(n.Alias)
	}
	return label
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
