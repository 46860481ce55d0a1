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
	position := func(e *algebra.Expr) int {
		at := slices.IndexFunc(inputs, func(a algebra.Assignment) bool { return a.Expr.Equal(e) })
		if at < 0 {
			at, inputs = len(inputs), append(inputs, assignment(e))
		}
		return at
	}
	for _, a := range aggregates {
		p.definitions[a.Column] = a.Expr
		op.Calls = append(op.Calls, p.aggregateCall(a.Expr, position))
	}
	input := p.project(p.build(n.Input, algebra.ColumnSet{}.With(algebra.Sources(inputs)...)), nil, inputs)
	op.Input, op.Types = input.op, algebra.Types(input.columns)

	var details []detail
	if len(n.Keys) > 0 {
		op.Partitions = p.partitions(p.rows(n))
		details = append([]detail{p.list("Group Key", algebra.Sources(n.Keys))}, parallelism("Partitions", op.Partitions)...)
	}
	p.hold(int64(max(input.streams, op.Partitions))*aggregate.StreamMinimum + sorter.Config{Writers: input.streams, Partitions: op.Partitions}.Minimum())
	s := p.over(input, "Aggregate", op, details...)
	s.columns, s.streams, s.order = algebra.Targets(slices.Concat(groups, aggregates)), op.Partitions, nil
	return s
}

// aggregateCall describes a call of a fold. position returns the input column that holds an expression.
func (p *planner) aggregateCall(e *algebra.Expr, position func(*algebra.Expr) int) aggregate.Call {
	fold, err := aggregate.NewFold(p.Env, e)
	check(err)
	call := aggregate.Call{Fold: fold, Filter: -1, Distinct: e.Aggregation.Distinct}
	for _, arg := range e.Arguments() {
		call.Arguments = append(call.Arguments, position(arg))
	}
	if condition := e.Condition(); condition != nil {
		call.Filter = position(condition)
	}
	if call.Distinct {
		e = orderedByArguments(e)
	}
	for i, term := range e.OrderValues() {
		direction := e.Aggregation.Order[i]
		field := value.KeyField{Column: position(term), Descending: direction.Descending, NullsFirst: direction.NullsFirst}
		if e.Func.NativeName() == "count" { // It only has to tell values apart.
			field.Collator = equalityCollator(term.Type, term.Collation)
		} else {
			field = p.ordered(field, term.Type, term.Collation)
		}
		call.Order = append(call.Order, field)
	}
	return call
}

// orderedByArguments extends a call's ORDER BY to all its arguments, which is how DISTINCT sorts them.
func orderedByArguments(call *algebra.Expr) *algebra.Expr {
	for _, arg := range call.Arguments() {
		if !slices.ContainsFunc(call.OrderValues(), arg.Equal) {
			call = call.ThenBy(arg, algebra.Direction{})
		}
	}
	return call
}
