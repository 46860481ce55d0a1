package plan

import (
	"slices"

	"pgsmj/exec/aggregate"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func (p *planner) group(n *algebra.Group, needed algebra.ColumnSet) *step {
	ranked, results := p.rankGroup(n, needed)
	return p.withResults(results, needed, func(needed algebra.ColumnSet) *step { return p.groupHere(ranked, needed) })
}

// groupHere builds a group whose values this host can compare.
func (p *planner) groupHere(n *algebra.Group, needed algebra.ColumnSet) *step {
	carried, aggregates := neededOf(n.Carried, needed), neededOf(n.Aggregates, needed)
	groups := slices.Concat(n.Keys, carried)

	keys := algebra.Targets(n.Keys)
	op := &aggregate.Aggregate{Key: equalityKey(keys, keys), Groups: len(groups), Partitions: 1}
	inputs := slices.Clone(groups)
	position := func(e *algebra.Expr) int { return assignOnce(&inputs, e) }
	p.define(aggregates)
	for _, a := range aggregates {
		op.Calls = append(op.Calls, p.aggregateCall(a.Expr, position))
	}
	input := p.project(p.build(n.Input, algebra.ReadBy(algebra.Sources(inputs)...)), nil, inputs)
	op.Input, op.Types = input.op, algebra.Types(input.columns)

	label := "Aggregate"
	var details []detail
	var order ordering
	op.Presorted = op.CanStream() && p.groups(input.order, keys)
	if op.Presorted {
		label = "GroupAggregate"
		input.relyOnOrder()
		op.Partitions, order = input.streams, slices.Clone(input.order.upTo(len(keys)))
		for i, k := range order {
			at := slices.IndexFunc(keys, func(c *algebra.Column) bool { return p.follows(k, c.Ref(), k.collator) })
			order[i].exprs = []*algebra.Expr{keys[at].Ref()}
		}
		p.plan.Minimum += int64(input.streams) * 2 * aggregate.StreamMinimum
	} else {
		for i, key := range keys {
			op.Partitions = p.partitions(p.rows(n))
			order = append(order, orderKey{exprs: []*algebra.Expr{key.Ref()}, collator: op.Key[i].Collator})
		}
		if !op.CanStream() { // A call's comparator would put the groups in another order.
			order = nil
		}
		p.hold(int64(max(input.streams, op.Partitions))*aggregate.StreamMinimum + sorter.Config{Writers: input.streams, Partitions: op.Partitions}.Minimum())
	}
	if len(keys) > 0 {
		details = append([]detail{p.list("Group Key", algebra.Sources(n.Keys))}, parallelism("Partitions", op.Partitions)...)
	}
	s := p.over(input, label, op, details...)
	s.columns, s.streams = algebra.Targets(slices.Concat(groups, aggregates)), op.Partitions
	s.order, s.pinOrder = order, nil
	return s
}

// aggregateCall describes a call of a fold. position returns the input column that holds an expression.
func (p *planner) aggregateCall(e *algebra.Expr, position func(*algebra.Expr) int) aggregate.Call {
	fold, err := aggregate.NewFold(p.Env, e)
	check(err)
	call := aggregate.Call{Fold: fold, Arguments: algebra.Map(e.Arguments(), position), Filter: -1, Distinct: e.Aggregation.Distinct}
	if condition := e.Condition(); condition != nil {
		call.Filter = position(condition)
	}
	if call.Distinct && !p.isRanked(e) {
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
