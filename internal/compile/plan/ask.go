package plan

import (
	"slices"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

// report is what a source expects of a scan with some conditions.
type report struct {
	conditions []*algebra.Expr
	rows       float64 // 0 if it has not said
}

// askSources gets the sources' estimates for the scans of a plan that joins, in one round trip to each.
func (p *planner) askSources(root algebra.Node) {
	if !algebra.ContainsNode(root, func(n algebra.Node) bool { return len(algebra.Exprs(n)) > 0 && len(n.Inputs()) == 2 }) {
		return
	}
	queries := map[string][]*source.Query{}
	algebra.ContainsNode(root, func(n algebra.Node) bool {
		var conditions []*algebra.Expr
		if isFilteredScan(n) {
			n, conditions = n.Inputs()[0], algebra.Exprs(n)
		}
		scan, is := n.(*algebra.Scan)
		if _, asked := p.reported[scan]; !is || asked || !p.speaksSQL(scan.Table) {
			return false
		}
		conditions, local, _ := p.divideConditions(scan.Table.Source, conditions)
		_, conditions = split(conditions, isLate)
		screens := p.screens(scan.Table.Source, local)
		p.reported[scan] = report{conditions: slices.Concat(conditions, screens)}
		if query, err := p.query(scan.Table.Source, filtered(scan, conditions), nil, screens...); err == nil {
			queries[query.Source] = append(queries[query.Source], query)
		}
		return false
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
				p.reported[scan] = report{p.reported[scan].conditions, estimates[i]}
			}
		})
	}
	asking.Wait()
}
