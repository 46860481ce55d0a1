package plan

import (
	"cmp"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// An as-of subquery asks for the last few rows before a moment:
//
//	SELECT price FROM quotes q WHERE q.symbol = t.symbol AND q.at <= t.at ORDER BY q.at DESC LIMIT 1
//
// Joined as it stands, each trade would meet all the earlier quotes. But a quote is the latest only until the next one, so
//
//	q.at <= t.at AND (next IS NULL OR next > t.at)      where next is lag(q.at) OVER (PARTITION BY symbol ORDER BY q.at DESC)
//
// keeps just the rows that the limit would, and makes it a range join of points with intervals.

var opposite = map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// nearest returns n cut down to each outer row's first rows in an order, or nil if n is no as-of subquery.
func (d *domain) nearest(n algebra.Node, order []algebra.SortKey, count int64) algebra.Node {
	if _, is := n.(*algebra.Project); is {
		input, lifted := lift(n, false)
		order = orderBelow(lifted, order)
		if len(lifted) == 0 {
			return nil
		}
		input = d.nearest(input, order, count)
		if input == nil {
			return nil
		}
		return projected(input, lifted...)
	}
	filter, is := n.(*algebra.Filter)
	if !is || len(order) == 0 || d.affects(filter.Input) || !all(algebra.KeyColumns(order), func(c *algebra.Column) bool { return columnsOf(n)[c] }) {
		return nil
	}
	correlated, own := split(conjuncts(filter.Conditions), d.set.Touches)
	window := &algebra.Window{Input: filtered(filter.Input, own...), Order: order}
	var bound *algebra.Expr
	for _, e := range correlated {
		column, name := d.comparedColumn(e)
		switch {
		case d.set.Covers(e) && canInline(e):
		case column != nil && isEquality(e):
			window.Partition = append(window.Partition, column)
		case column == order[0].Column && bound == nil && isInequality(e) && !column.Type.Collatable && order[0].Descending == (name[0] == '<'):
			bound = e
		default:
			return nil
		}
	}
	if bound == nil || !all(own, isSafeEarly) {
		return nil
	}
	moment := order[0].Column
	lag := builtin.Exact("lag", builtin.TypeNamed("anyelement"), value.Int4)
	next := assignment(algebra.NewAggregate(lag, moment.Type, moment.Ref(), algebra.NewInt(value.Int4, count)).Over(algebra.Frame{}, nil))
	window.Functions = []algebra.Assignment{next}
	beyond := *renaming([]*algebra.Column{moment}, []*algebra.Column{next.Column})(bound)
	beyond.Func = builtin.Exact(opposite[bound.Func.Name], bound.Func.Args...)
	if beyond.Func == nil {
		return nil
	}
	return filtered(window, append(slices.Clip(correlated), algebra.NewPredicate(algebra.Or, isNull(next.Column.Ref()), &beyond))...)
}

// comparedColumn returns the subquery's column that a condition compares with the outer row, and the operator as it reads from there.
func (d *domain) comparedColumn(e *algebra.Expr) (*algebra.Column, string) {
	if !isEquality(e) && !isInequality(e) || !canInline(e) || e.InputCollation != nil && e.InputCollation.Nondeterministic {
		return nil, ""
	}
	inner, outer, name := e.Args[0], e.Args[1], e.Func.Name
	if d.set.Touches(inner) {
		inner, outer, name = outer, inner, algebra.Mirrored[name]
	}
	inner = inner.Unwidened()
	if inner.Op != algebra.ColumnRef || d.set.Touches(inner) || !d.set.Covers(outer) ||
		inner.Column.Collation != nil && inner.Column.Collation.Nondeterministic || inner.Type.Holds((*value.Type).IsRecord) {
		return nil, ""
	}
	// Two local times can be one instant, so those would not be in the order of the comparison.
	widens := inner.Type == value.TimestampTZ || inner.Type == value.Timestamp && outer.Type == value.Date || inner.Type == value.Date && outer.Type == value.Timestamp
	if !inner.Type.Comparable(outer.Type) && (!widens || !slices.Contains(timeTypes, outer.Type)) {
		return nil, ""
	}
	return inner.Column, name
}

// rowsWanted returns how many rows a limit reads, or 0 if that is not a small constant.
func rowsWanted(n *algebra.Limit) int64 {
	isSmall := func(e *algebra.Expr) bool { return isConst(e) && e.Value.Int >= 0 && e.Value.Int <= maxTopN }
	if !isSmall(n.Count) || n.Count.Value.Null || !isSmall(n.Offset) {
		return 0
	}
	return n.Count.Value.Int + n.Offset.Value.Int
}

// pushInput is push for a group's input. That of max(at) … WHERE at <= outer is cut down as a limit's is.
func (d *domain) pushInput(n *algebra.Group) dependent {
	if len(n.Keys) > 0 || len(n.Aggregates) != 1 {
		return d.push(n.Input)
	}
	call := n.Aggregates[0].Expr
	name := call.Func.NativeName()
	if name != "max" && name != "min" || len(call.Args) != 1 || call.Args[0].Op != algebra.ColumnRef ||
		call.Args[0].Type.Holds((*value.Type).IsRecord) || call.InputCollation != call.Args[0].Column.Collation {
		return d.push(n.Input)
	}
	order := []algebra.SortKey{{Column: call.Args[0].Column, Descending: name == "max"}}
	push := func(input algebra.Node) dependent { return d.push(cmp.Or(d.nearest(input, order, 1), input)) }
	t, probe := d.withProbe(n.Input, order, 1, push)
	if probe != nil { // An index has its NULLs at the far end, and the aggregate ignores them.
		first := &probe.Order[0]
		first.NullsFirst = first.Descending
		probe.Conditions = append(probe.Conditions, not(isNull(first.Column.Ref())))
	}
	return t
}
