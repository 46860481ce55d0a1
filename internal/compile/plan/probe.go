package plan

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value/collate"
)

// A subquery for the first few rows of a table, such as
//
//	SELECT amount FROM sales s WHERE s.customer = c.id ORDER BY s.at DESC LIMIT 1
//
// is a join here, which reads all the rows that it might return. Where an index has them in that order and the outer rows prove few,
// they are sent to the source, which probes its index for each. That is a runtime filter: the join runs as before, on fewer rows.

const (
	// A probe costs the source about as much as sending rowsPerProbe rows.
	rowsPerProbe = 100
	mostProbes   = 5000
	// eagerProbes is few, so that tests meet both more outer rows and fewer.
	eagerProbes = 12
)

// withProbe returns what push makes of a subquery's input, of which only so many rows are wanted in an order. It notes a probe
// for them, if there can be one.
func (d *domain) withProbe(n algebra.Node, order []algebra.SortKey, count int64, push func(algebra.Node) dependent) (dependent, *algebra.Probe) {
	probe := d.probeOf(n, order, count)
	if probe == nil {
		return push(n), nil
	}
	own := *probe.Scan // Nothing else may be narrowed by this probe.
	t := push(replaced(n, probe.Scan, &own))
	probe.Scan = &own
	rows := d.rows()
	probe.Spooled = algebra.Copies(rows.copies)
	outer := projected(firstRowsOf(rows.node, mostProbes+1), algebra.Renames(rows.copies, probe.Spooled)...)
	return t.with(&algebra.Let{Definition: &algebra.Definition{Name: "Probe Keys", Probe: probe}, Plan: outer, Input: t.node}), probe
}

func (d *domain) probeOf(n algebra.Node, order []algebra.SortKey, count int64) *algebra.Probe {
	n, order = belowProjects(n, order)
	if !isFilteredScan(n) || count == 0 || len(order) == 0 || len(d.widened) > 0 || !all(algebra.Exprs(n), canInline) {
		return nil
	}
	scan, conditions := n.Inputs()[0].(*algebra.Scan), conjuncts(algebra.Exprs(n))
	own := columnsOf(scan)
	known := func(c *algebra.Column) bool { return own[c] || d.set[c] }
	if !scan.Table.Splittable || scan.Sample != nil || !slices.ContainsFunc(conditions, d.set.Touches) ||
		!all(algebra.ReadBy(conditions...).List(), known) || !all(algebra.KeyColumns(order), func(c *algebra.Column) bool { return own[c] }) {
		return nil
	}
	return &algebra.Probe{Scan: scan, Conditions: conditions, Order: slices.Clone(order), Count: count, Outer: d.columns}
}

// belowProjects returns what lies under a plan's computed columns, and an order in terms of that where it only renames them.
func belowProjects(n algebra.Node, order []algebra.SortKey) (algebra.Node, []algebra.SortKey) {
	for project, is := n.(*algebra.Project); is; project, is = n.(*algebra.Project) {
		n, order = project.Input, orderBelow(project.Assignments, order)
	}
	return n, order
}

func orderBelow(assignments []algebra.Assignment, order []algebra.SortKey) []algebra.SortKey {
	return algebra.Map(order, func(key algebra.SortKey) algebra.SortKey {
		if e := substitution(assignments)(key.Column.Ref()); e.Op == algebra.ColumnRef {
			key.Column = e.Column
		}
		return key
	})
}

// probeFilter returns the runtime filter of a scan's probe, if it has one that is worth waiting for.
func (p *planner) probeFilter(scan *algebra.Scan) []*algebra.Expr {
	for definition, spool := range p.spools {
		probe := definition.Probe
		if spool == nil || probe == nil || probe.Scan != scan || !p.Pushdown || slices.Contains(p.Sealed, scan.Table.Source) {
			continue
		}
		probe.MostRows = int(min(scan.Table.Rows/rowsPerProbe/float64(probe.Count), mostProbes))
		if p.Eager && scan.Table.Rows < parallelRows {
			probe.MostRows = max(probe.MostRows, eagerProbes)
		} else if probe.MostRows < minFilteredRows/rowsPerProbe || !isServedByIndex(probe) {
			continue
		}
		spool.readers++
		for _, c := range probe.Spooled {
			spool.position(c)
		}
		return []*algebra.Expr{late(isNull(probe.Order[0].Column.Ref()), definition, 1)}
	}
	return nil
}

// isServedByIndex reports whether an index has just each outer row's rows together, and in the probe's order. Otherwise every probe
// could read it to its end.
func isServedByIndex(probe *algebra.Probe) bool {
	own, first := columnsOf(probe.Scan), probe.Order[0]
	var fixed []int16
	for _, e := range matching(probe.Conditions, own.Touches) {
		switch c := searchedColumn(e, own); {
		case c != nil && isEquality(e):
			fixed = append(fixed, c.Attribute.Number)
		case c != first.Column && !e.Equal(not(isNull(first.Column.Ref()))):
			return false
		}
	}
	slices.Sort(fixed)
	fixed = slices.Compact(fixed)
	hasOrder := func(index *algebra.Index) bool {
		return index.IsPlain() && !strings.Contains(index.Definition, " NULLS ") && index.Keys > len(fixed) &&
			index.Columns[len(fixed)] == first.Column.Attribute.Number && slices.Equal(slices.Sorted(slices.Values(index.Columns[:len(fixed)])), fixed)
	}
	return first.NullsFirst == first.Descending && hasOwnCollation(first.Column, first.Column.Collation) && slices.ContainsFunc(probe.Scan.Table.Indexes, hasOrder)
}

// searchedColumn returns the table's column that a condition compares with something else in a way that its index can, or nil.
func searchedColumn(e *algebra.Expr, own algebra.ColumnSet) *algebra.Column {
	if !isEquality(e) && !isInequality(e) {
		return nil
	}
	for side, arg := range e.Args {
		if arg.Op == algebra.Relabel && arg.Type.Comparable(arg.Args[0].Type) {
			arg = arg.Args[0]
		}
		other := e.Args[1-side]
		sameFamily := arg.Type.Comparable(other.Type) || slices.Contains(timeTypes, arg.Type) && slices.Contains(timeTypes, other.Type)
		if arg.Op == algebra.ColumnRef && own[arg.Column] && !own.Touches(other) && sameFamily && hasOwnCollation(arg.Column, e.InputCollation) {
			return arg.Column
		}
	}
	return nil
}

// hasOwnCollation reports whether a table's column is compared as its source's indexes have it.
func hasOwnCollation(c *algebra.Column, used *collate.Collation) bool {
	return !c.Type.Collatable || used != nil && used == c.Attribute.Collation && used.Spec == c.Attribute.RemoteCollation
}
