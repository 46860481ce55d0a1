package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/exec/aggregate"
	"pgsmj/exec/sorter"
	"pgsmj/value"
)

func (p *planner) group(n *algebra.Group, needed algebra.ColumnSet) *step {
	isNeeded := func(a algebra.Assignment) bool { return needed[a.Column] }
	carried, _ := split(n.Carried, isNeeded)
	aggregates, _ := split(n.Aggregates, isNeeded)
	groups := slices.Concat(n.Keys, carried)

	op := &aggregate.Aggregate{Groups: len(groups), Partitions: 1}
	for i, key := range n.Keys {
		op.Key = append(op.Key, value.KeyField{Column: i, Collator: equalityCollator(key.Column.Type, key.Column.Collation)})
	}
	inputs := slices.Clone(groups)
	for _, a := range aggregates {
		fold, err := aggregate.NewFold(a.Expr)
		check(err)
		call := aggregate.Call{Fold: fold, Argument: -1}
		if p.definitions[a.Column] = a.Expr; len(a.Expr.Args) > 0 {
			call.Argument, inputs = len(inputs), append(inputs, assignment(a.Expr.Args[0]))
		}
		if a.Expr.Aggregation.Distinct {
			call.Distinct = value.Key{{Column: call.Argument, Collator: equalityCollator(a.Expr.Args[0].Type, a.Expr.InputCollation)}}
		}
		op.Calls = append(op.Calls, call)
	}
	input := p.project(p.build(n.Input, algebra.ColumnSet{}.With(algebra.Sources(inputs)...)), nil, inputs)
	op.Input, op.Types = input.op, algebra.Types(input.columns)

	var details []detail
	if len(n.Keys) > 0 {
		op.Partitions = p.partitions(p.rows(n))
		details = append([]detail{p.list("Group Key", algebra.Sources(n.Keys))}, parallelism("Partitions", op.Partitions)...)
	}
	p.hold(int64(input.streams)*aggregate.StreamMinimum + sorter.Config{Writers: input.streams, Partitions: op.Partitions}.Minimum())
	s := p.over(input, "Aggregate", op, details...)
	s.columns, s.streams, s.order = algebra.Targets(slices.Concat(groups, aggregates)), op.Partitions, nil
	return s
}
