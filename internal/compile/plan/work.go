package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// work estimates the rows that a source goes through to run a plan. It tells short statements from large ones.
func (p *planner) work(n algebra.Node) (rows float64) {
	if limit, is := n.(*algebra.Limit); is && (isScan(limit.Input) || isReadInIndexOrder(limit.Input)) {
		return p.rows(n)
	}
	if isScan(n) {
		return p.rows(n)
	}
	if isFilteredScan(n) {
		scan := n.Inputs()[0].(*algebra.Scan)
		if scan.Table.Stored != nil || slices.ContainsFunc(algebra.ReadBy(algebra.Exprs(n)...).Filter(scan.Output), mayHaveIndex) {
			return p.rows(n)
		}
	}
	inputs := algebra.Map(n.Inputs(), p.work)
	if _, isJoin := n.(*algebra.Join); isJoin && p.rows(n) <= fewRows { // The rows of one input find those of the other.
		return min(inputs[0], inputs[1]) + p.rows(n)
	}
	for _, input := range inputs {
		rows += input
	}
	return rows
}

func isReadInIndexOrder(n algebra.Node) bool {
	sort, is := n.(*algebra.Sort)
	return is && algebra.OnlyScan(sort.Input) != nil && len(sort.Keys) > 0 && sort.Keys[0].Column.Attribute != nil && isIndexOrder(sort.Keys[0])
}
