package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
)

const (
	// parallelBytes is the size from which a table is read over several connections.
	parallelBytes = 16 * memory.MB
	// Each connection takes its own copy of the SQL, so only one is used past longestSplitSQL.
	longestSplitSQL = memory.MB
	// A filter that keeps so few rows, or so small a part of them, is taken to use an index, where more streams only cost.
	lookupRows     = 100
	lookupFraction = 0.001
)

// scan reads the needed columns of the rows that meet the conditions.
func (p *planner) scan(n *algebra.Scan, conditions []*algebra.Expr, needed algebra.ColumnSet) *step {
	if why := n.Table.Unreadable; why != nil {
		check(fmt.Errorf("%w: %w", source.ErrStale, why))
	}
	if !p.speaksSQL(n.Table) {
		return p.plainScan(n, conditions, needed)
	}
	p.validateConstants(algebra.Exprs(n))
	if !all(algebra.Exprs(n), isConst) {
		check(pgerr.Unsupported("a TABLESAMPLE whose arguments are not constants"))
	}
	p.validateConstants(conditions)
	pushed, local, why := p.divideConditions(n.Table.Source, conditions)
	plan := filtered(n, append(pushed, p.probeFilter(n)...)...)
	query, err := p.query(n.Table.Source, plan, needed.With(local...), p.inexactFilters(n.Table.Source, local)...)
	if err != nil {
		check(pgerr.Unsupported("this scan of %s", n.Table.Name).WithDetail("Source %q %v.", n.Table.Source, err))
	}
	return because(p.filter(p.remote(query), local), why)
}

// divideConditions returns the conditions that a source can test, the others, and why the first of those stays here.
func (p *planner) divideConditions(name string, conditions []*algebra.Expr) (pushed, local []*algebra.Expr, why error) {
	for _, e := range conditions {
		var err error
		switch {
		case e.Op == algebra.Late:
		case !p.Pushdown:
			err = errPushdownOff
		case len(local) > 0 && !cannotFail(e): // It must not overtake one that stays here, which may be its guard.
			err = why
		case e.Contains(isSpooled):
			err = errors.New("it waits for a subquery, whose result is then sent on")
			if slices.Contains(p.Sealed, name) {
				err = refusedBy(name, errors.New("may not be sent values from elsewhere"))
			} else if cannotFail(e) {
				pushed = append(pushed, late(e, nil, selectivity(e)))
			}
		default:
			err = refusedBy(name, p.Dialects[name].Vet(e))
		}
		if err == nil {
			pushed = append(pushed, e)
		} else {
			local = append(local, e)
			why = cmp.Or(why, err)
		}
	}
	return pushed, local, why
}

// inexactFilters returns those of the local conditions by which a source can still drop some rows, though not all that fail them.
func (p *planner) inexactFilters(name string, local []*algebra.Expr) []*algebra.Expr {
	filterer, able := p.Dialects[name].(source.InexactFilterer)
	if !able || !p.Pushdown {
		return nil
	}
	return matching(local, filterer.FiltersInexactly)
}

func isSpooled(e *algebra.Expr) bool { return e.Op == algebra.Spooled }

// remote returns the step that has a source run a query.
func (p *planner) remote(query *source.Query) *step {
	op := &exec.Scan{Query: query}
	algebra.WalkNodes(query.Plan, func(n algebra.Node) {
		if filter, is := n.(*algebra.Filter); is {
			op.Late = append(op.Late, matching(filter.Conditions, isLate)...)
		}
	})
	s := &step{op: op, columns: query.Columns, rows: p.rows(query.Plan), label: "Foreign Scan"}
	s.details = []detail{note("Source", query.Source), note("Remote SQL", query.SQL)}
	p.charge(int64(len(query.SQL)))
	if p.isWorthSplitting(query.Plan) && len(query.SQL) <= longestSplitSQL {
		query.Streams = p.Workers
	}
	if scan := algebra.OnlyScan(query.Plan); scan != nil {
		s.target = scanTarget(scan)
	} else {
		names := algebra.Map(query.Tables, tableLabel)
		s.details = slices.Insert(s.details, 0, note("Relations", strings.Join(names, ", ")))
	}
	s.streams = query.Streams
	s.details = slices.Concat(s.details, p.runtimeFilterDetail(op.Late), parallelism("Streams", query.Streams))
	p.addQuery(query)
	p.plan.RowsToRead += s.rows
	return s
}

// addQuery records a query that the plan reads, and the memory of its streams.
func (p *planner) addQuery(query *source.Query) {
	p.plan.Queries = append(p.plan.Queries, query)
	buffers := int64(query.Streams) * source.StreamMemory
	p.plan.Minimum += buffers
	p.plan.Deferrable += buffers - int64(min(2*p.rows(query.Plan)*float64(1+width(query.Columns)), float64(buffers)))
	if !query.FirstRows {
		p.plan.RowsToScan += p.work(query.Plan)
	}
}

// runtimeFilterDetail has EXPLAIN list the keys that a scan waits for, if any.
func (p *planner) runtimeFilterDetail(waiting []*algebra.Expr) (details []detail) {
	var keys []*algebra.Expr
	for _, e := range waiting {
		switch {
		case e.Definition == nil:
		case e.Definition.Probe != nil:
			details = append(details, p.list("Index Probe", algebra.Map(algebra.KeyColumns(e.Definition.Probe.Order), (*algebra.Column).Ref)))
		default:
			keys = append(keys, e.Args[0].Args[0])
		}
	}
	if keys != nil {
		details = append(details, p.list("Runtime Filter", keys))
	}
	return details
}

func (p *planner) isWorthSplitting(plan algebra.Node) bool {
	scan := algebra.DivisibleScan(plan)
	if scan == nil {
		return false
	}
	if group, is := plan.(*algebra.Group); is {
		plan = group.Input
	}
	table, rows := scan.Table, p.rows(withoutLate(plan))
	large := (table.Bytes == 0 || table.Bytes >= parallelBytes) && rows > max(lookupRows, lookupFraction*table.Rows)
	return table.Splittable && scan.Sample == nil && (large || p.Eager)
}

// speaksSQL reports whether a table's source can be given more than a scan of some columns.
func (p *planner) speaksSQL(table *algebra.Table) bool { return p.Dialects[table.Source] != nil }

// plainScan reads a table whose source speaks no SQL.
func (p *planner) plainScan(n *algebra.Scan, conditions []*algebra.Expr, needed algebra.ColumnSet) *step {
	if n.Sample != nil {
		check(pgerr.Unsupported("TABLESAMPLE on a table that is not a database's").WithHint("Filter on random()."))
	}
	if n.Table.Stored != nil {
		return p.storedScan(n, conditions, needed)
	}
	query := &source.Query{Source: n.Table.Source, Plan: n, Tables: []*algebra.Table{n.Table}, Columns: needed.With(conditions...).Filter(n.Output), Streams: 1}
	p.addQuery(query)
	s := &step{op: &exec.Scan{Query: query}, columns: query.Columns, streams: 1, rows: p.rows(n), label: "Seq Scan", target: scanTarget(n)}
	return p.filter(s, conditions)
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}
