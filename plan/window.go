package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/exec/sorter"
	"pgsmj/exec/window"
	"pgsmj/value"
)

func splitWindowCalls(n *algebra.Window) algebra.Node { return n }

func (p *planner) window(n *algebra.Window, needed algebra.ColumnSet) *step {
	calls, _ := split(n.Functions, func(a algebra.Assignment) bool { return needed[a.Column] })
	if len(calls) == 0 {
		return p.build(n.Input, needed)
	}
	needed = needed.With()
	for _, key := range n.SortKeys() {
		needed[key.Column] = true
	}
	input := p.build(n.Input, needed)
	input = p.sortForWindow(p.project(input, needed.Filter(input.columns), nil), n)
	return p.rank(input, n, calls)
}

// sortForWindow brings each of a window's partitions together in one stream, in the window's order.
func (p *planner) sortForWindow(input *step, n *algebra.Window) *step {
	if len(n.Partition)+len(n.Order) == 0 {
		return p.gather(input)
	}
	keys := p.windowKeys(n, input.columns)
	op := &sorter.Sort{Key: slices.Concat(keys.Partition, keys.Order), Partitions: 1, Spread: len(keys.Partition)}
	if len(keys.Partition) > 0 && keys.Partition.Comparator() == nil { // Otherwise equal keys may hash apart.
		op.Partitions = p.partitions(input.rows)
	}
	if input.rows < parallelRows && op.Partitions == 1 {
		// No order of partitions is promised, but someone reading a short result expects PostgreSQL's.
		for i, c := range n.Partition {
			if c.Collation == nil {
				continue
			}
			if collator, err := c.Collation.Collator(); err == nil && !collator.Bytewise() {
				op.Key[i].Type, op.Key[i].Collator = c.Type, collator
			}
		}
	}
	return p.sorted(input, op, p.sortKeys(n.SortKeys()))
}

func (p *planner) windowKeys(n *algebra.Window, columns []*algebra.Column) (keys window.Keys) {
	for _, c := range n.Partition {
		keys.Partition = append(keys.Partition, value.KeyField{
			Column: slices.Index(columns, c), Collator: equalityCollator(c.Type, c.Collation),
		})
	}
	for _, key := range n.Order {
		keys.Order = append(keys.Order, p.ordered(value.KeyField{
			Column: slices.Index(columns, key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst,
		}, key.Column.Type, key.Column.Collation))
	}
	return keys
}

// peerKeys is windowKeys for an input that is sorted already, where keys are only tested for equality.
func (p *planner) peerKeys(n *algebra.Window, columns []*algebra.Column) window.Keys {
	keys := p.windowKeys(n, columns)
	for i, key := range n.Order {
		keys.Order[i].Collator = equalityCollator(key.Column.Type, key.Column.Collation)
	}
	return keys
}

// rank computes the calls that need no rows to be held.
func (p *planner) rank(input *step, n *algebra.Window, calls []algebra.Assignment) *step {
	op := &window.Ranker{Input: input.op, Keys: p.peerKeys(n, input.columns)}
	for _, a := range calls {
		op.Rankings, p.definitions[a.Column] = append(op.Rankings, window.Rankings[a.Expr.Func.NativeName()]), a.Expr
	}
	s := p.over(input, "WindowAgg", op)
	s.columns = slices.Concat(input.columns, algebra.Targets(calls))
	return s
}
