package plan

import (
	"maps"
	"slices"

	"pgsmj/exec/aggregate"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func (p *planner) group(n *algebra.Group, needed algebra.ColumnSet) *step {
	if divided, gains := p.inRanges(n); gains {
		return p.build(divided, needed)
	}
	ranked, results := p.rankGroup(withDependentsCarried(n), needed)
	return p.withResults(results, needed, func(needed algebra.ColumnSet) *step { return p.groupHere(ranked, needed) })
}

// withDependentsCarried compares only the primary key of a table that is grouped by that and more of its columns. The source
// confirms the key with each statement.
func withDependentsCarried(n *algebra.Group) *algebra.Group {
	grouped, dependent := algebra.ColumnSet{}, algebra.ColumnSet{}
	for _, key := range n.Keys {
		grouped[key.Expr.Column] = grouped[key.Expr.Column] || key.Expr.Op == algebra.ColumnRef
	}
	for _, scan := range joinedScans(n.Input) {
		table := scan.Table
		key, others := split(grouped.Filter(scan.Output), func(c *algebra.Column) bool { return slices.Contains(table.PrimaryKey, c.Attribute) })
		if table.Lockable && table.KeyHolds() && len(key) > 0 && len(key) == len(table.PrimaryKey) {
			maps.Copy(dependent, algebra.SetOf(others...))
		}
	}
	carried, keys := split(n.Keys, func(key algebra.Assignment) bool {
		return key.Expr.Op == algebra.ColumnRef && dependent[key.Expr.Column]
	})
	return &algebra.Group{Input: n.Input, Keys: keys, Carried: slices.Concat(n.Carried, carried), Aggregates: n.Aggregates}
}

// joinedScans returns the scans whose rows a plan only joins, filters and computes from.
func joinedScans(n algebra.Node) (scans []*algebra.Scan) {
	switch n := n.(type) {
	case *algebra.Scan:
		return []*algebra.Scan{n}
	case *algebra.Join, *algebra.Filter, *algebra.Project:
		for _, input := range n.Inputs() {
			scans = append(scans, joinedScans(input)...)
		}
	}
	return scans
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
	if op.CanStream() && !p.groups(input.order, keys) && p.hasManyGroups(n) && op.Key.Comparator() == nil {
		input = p.sortedByHash(input, op.Key.Hashed(), p.partitions(input.rows), p.list("Sort Key", algebra.Sources(n.Keys)))
		for i, key := range keys {
			input.order = append(input.order, orderKey{exprs: []*algebra.Expr{key.Ref()}, collator: op.Key[i].Collator, hashed: true})
		}
	}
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
		p.reserve(int64(input.streams) * aggregate.StreamMinimum)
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

// hasManyGroups reports whether a hash table would outgrow the CPU's cache, and hold too few rows in each group to be worth that.
// An order that is wanted above counts for more.
func (p *planner) hasManyGroups(n *algebra.Group) bool {
	const manyGroups, mostRowsInGroup = 100_000, 32
	if len(n.Keys) == 0 || p.orderWanted[n.Keys[0].Column] {
		return false
	}
	// Keys are seldom independent, so only the one with the most values counts.
	groups := min(p.rows(n), slices.Max(algebra.Map(n.Keys, func(key algebra.Assignment) float64 { return distinct(key.Expr, 1) })))
	return (groups >= manyGroups || p.Eager) && groups*mostRowsInGroup >= p.rows(n.Input)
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
