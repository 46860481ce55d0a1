package plan

import (
	"slices"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

// scanEstimate is how many rows a source expects a scan to return, with some conditions.
type scanEstimate struct {
	conditions []*algebra.Expr
	rows       float64 // 0 if it has not said
}

// askSources gets the sources' estimates for the scans of a plan that joins, in one round trip to each. A source is not
// asked about a scan that a unique key limits to one row, so it may not be asked at all.
func (p *planner) askSources(root algebra.Node) {
	isJoinOnCondition := func(n algebra.Node) bool { return len(algebra.Exprs(n)) > 0 && len(n.Inputs()) == 2 }
	if !algebra.ContainsNode(root, isJoinOnCondition) {
		return
	}
	queries := map[string][]*source.Query{}
	algebra.WalkNodes(root, func(n algebra.Node) {
		var conditions []*algebra.Expr
		if isFilteredScan(n) {
			n, conditions = n.Inputs()[0], algebra.Exprs(n)
		}
		scan, is := n.(*algebra.Scan)
		_, asked := p.scanEstimates[scan]
		if !is || asked || !p.speaksSQL(scan.Table) {
			return
		}
		name := scan.Table.Source
		pushed, local, _ := p.divideConditions(name, without(conditions, hasLongList)) // A source would weigh each item.
		exact, inexact := without(pushed, isLate), p.inexactFilters(name, local)
		sent := slices.Concat(exact, inexact)
		if fixesUniqueKey(scan.Table, sent) {
			p.scanEstimates[scan] = scanEstimate{conditions: sent, rows: 1}
			return
		}
		p.scanEstimates[scan] = scanEstimate{conditions: sent}
		if query, err := p.query(name, filtered(scan, exact...), nil, inexact...); err == nil {
			queries[name] = append(queries[name], query)
		}
	})
	var asking sync.WaitGroup
	var mu sync.Mutex
	for name, list := range queries {
		asking.Go(func() {
			estimates := p.Dialects[name].Estimate(p.Env.Delegator.Ctx, list)
			mu.Lock()
			defer mu.Unlock()
			for i, query := range list {
				scan := algebra.OnlyScan(query.Plan)
				p.scanEstimates[scan] = scanEstimate{p.scanEstimates[scan].conditions, estimates[i]}
			}
		})
	}
	asking.Wait()
}

// fixesUniqueKey reports whether conditions equate each column of one of a table's unique indexes with a constant.
func fixesUniqueKey(table *algebra.Table, conditions []*algebra.Expr) bool {
	var fixed []int16
	for _, e := range matching(conditions, isEquality) {
		for side, arg := range e.Args {
			key := arg.Unwidened()
			if key.Op == algebra.ColumnRef && key.Column.Attribute != nil && isConst(e.Args[1-side]) {
				fixed = append(fixed, key.Column.Attribute.Number)
			}
		}
	}
	isFixed := func(number int16) bool { return slices.Contains(fixed, number) }
	return !table.Inherited && slices.ContainsFunc(table.Indexes, func(index *algebra.Index) bool {
		return index.Unique && index.Valid && index.Predicate == "" && all(index.Columns[:index.Keys], isFixed)
	})
}
