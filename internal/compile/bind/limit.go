package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// distinct is a DISTINCT clause: on all the columns, or on so many of the first terms of the order.
type distinct struct {
	all bool
	on  int
}

// distinct binds a DISTINCT clause. DISTINCT ON completes the order with those of its expressions that it lacks.
func (b *binder) distinct(s *scope, list *selection, clause []*pg.Node, order *[]sortTerm) distinct {
	switch {
	case len(clause) == 0:
		return distinct{}
	case clause[0].Node != nil:
		return distinct{on: b.distinctOn(s, list, clause, order)}
	}
	for _, term := range *order {
		if term.target >= list.returned {
			failAt(start(list.targets[term.target].expr), pgerr.InvalidColumnReference,
				"for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
	}
	list.targets = list.targets[:list.returned]
	for i, t := range list.targets {
		list.targets[i].expr = b.known(t.expr)
		b.requireOrder(list.targets[i].expr, "an equality", start(t.expr))
	}
	return distinct{all: true}
}

func (b *binder) distinctOn(s *scope, list *selection, clause []*pg.Node, order *[]sortTerm) (leading int) {
	targets := lists.Map(clause, func(node *pg.Node) int { return b.target(s, list, node, "DISTINCT ON") })
	for leading < len(*order) && slices.Contains(targets, (*order)[leading].target) {
		leading++
	}
	for i, target := range targets {
		if slices.ContainsFunc((*order)[:leading], func(term sortTerm) bool { return term.target == target }) {
			continue
		}
		e := list.targets[target].expr
		if leading < len(*order) {
			failAt(locationOf(clause[i], e), pgerr.InvalidColumnReference,
				"SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
		b.requireOrder(e, "an equality", locationOf(clause[i], e))
		*order = append(*order, sortTerm{target: target})
		leading++
	}
	return leading
}

// firstOfEach keeps the first row, in the given order, for each value of its leading keys.
func firstOfEach(input algebra.Node, order []algebra.SortKey, leading int) algebra.Node {
	window := &algebra.Window{Input: input, Order: order[leading:]}
	window.Partition = lists.Map(order[:leading], func(key algebra.SortKey) *algebra.Column { return key.Column })
	number := assign("", algebra.NewRanking(builtin.Exact("row_number")))
	window.Functions = []algebra.Assignment{number}
	isFirst := builtin.Call("=", number.Column.Ref(), algebra.NewInt(value.Int8, 1))
	return &algebra.Filter{Input: window, Conditions: []*algebra.Expr{isFirst}}
}

// limit is a query's LIMIT and OFFSET. Both are nil if it has neither.
type limit struct {
	count, offset *algebra.Expr
	withTies      bool
}

func (b *binder) limit(s *scope, statement *pg.SelectStmt) limit {
	if statement.LimitCount == nil && statement.LimitOffset == nil {
		return limit{}
	}
	l := limit{withTies: statement.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES}
	if l.withTies && statement.LimitCount.GetAConst().GetIsnull() {
		fail(pgerr.New(pgerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
	l.offset = b.rowCount(s, statement.LimitOffset, "OFFSET", algebra.CheckOffset)
	l.count = b.rowCount(s, statement.LimitCount, "LIMIT", algebra.CheckLimit)
	return l
}

func (b *binder) rowCount(s *scope, node *pg.Node, clause string, check *algebra.Function) *algebra.Expr {
	if node == nil {
		return algebra.NewNull(value.Int8)
	}
	e := b.argumentOf(clause, b.expr(s.in(clause), node), value.Int8)
	for c := range (algebra.ColumnSet{}).With(e) {
		if b.levels[c] == s.level {
			failAt(start(e), pgerr.InvalidColumnReference, "argument of %s must not contain variables", clause)
		}
	}
	return algebra.NewCall(check, e)
}

// over sorts input and applies the limit.
func (l limit) over(input algebra.Node, order []algebra.SortKey) algebra.Node {
	if l.withTies {
		// The rows to keep are those that rank within the limit. The offset still counts rows, not ranks.
		rank := assign("", algebra.NewRanking(builtin.Exact("rank")))
		input = &algebra.Window{Input: input, Order: order, Functions: []algebra.Assignment{rank}}
		zero := algebra.NewInt(value.Int8, 0)
		within := algebra.NewPredicate(algebra.And,
			builtin.Call(">", l.count, zero),
			builtin.Call("<=", builtin.Call("-", rank.Column.Ref(), algebra.NewExpr(algebra.Coalesce, value.Int8, l.offset, zero)), l.count))
		input = &algebra.Filter{Input: input, Conditions: []*algebra.Expr{algebra.NewPredicate(algebra.Coalesce, within, algebra.NewBool(true))}}
		l.count = algebra.NewNull(value.Int8)
	}
	if len(order) > 0 {
		input = &algebra.Sort{Input: input, Keys: order}
	}
	if l.count == nil {
		return input
	}
	return &algebra.Limit{Input: input, Count: l.count, Offset: l.offset}
}
