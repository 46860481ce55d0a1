package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// orderedSetAggregate binds a call WITHIN GROUP. Its arguments are the direct ones, in its parentheses, and then the
// terms of its ORDER BY.
func (b *binder) orderedSetAggregate(s *scope, call *pg.FuncCall) *algebra.Expr {
	schema, name := splitName(call.Funcname)
	args := b.exprs(s, call.Args)
	direct := len(args)
	for _, node := range call.AggOrder {
		args = append(args, b.expr(s, node.GetSortBy().Node))
	}
	e := b.function(schema, name, slices.Clone(args), call.Location)
	checkOrderedSet(call, e, args)
	e = e.WithArgs(slices.Clone(e.Args)...)
	if e.Func.Hypothetical {
		for i := range direct {
			pair, _ := b.unify("WITHIN GROUP", args[direct+i], args[i])
			e.Args[direct+i], e.Args[i] = pair[0], pair[1]
		}
	}
	e.Op, e.Aggregation = algebra.Aggregate, &algebra.Aggregation{Arguments: len(args)}
	for i, node := range call.AggOrder {
		e = b.thenBy(e, e.Args[direct+i], node.GetSortBy())
	}
	return b.place(s, b.aggregateFilter(s, call, e))
}

func checkOrderedSet(call *pg.FuncCall, e *algebra.Expr, args []*algebra.Expr) {
	_, name := splitName(call.Funcname)
	types := lists.Map(args, func(arg *algebra.Expr) string { return arg.Type.SQLName })
	missing := pgerr.New(pgerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(types, ", ")).At(call.Location)
	switch f, direct, ordered := e.Func, len(call.Args), len(call.AggOrder); {
	case f == nil || f.Kind == algebra.PlainFunction:
		failAt(call.Location, pgerr.WrongObjectType, "WITHIN GROUP specified, but %s is not an aggregate function", name)
	case f.Kind == algebra.WindowFunction && call.Over == nil:
		failAt(call.Location, pgerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case f.Kind == algebra.WindowFunction:
		failAt(call.Location, pgerr.WrongObjectType, "window function %s cannot have WITHIN GROUP", name)
	case !f.OrderedSet:
		failAt(call.Location, pgerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case call.Over != nil:
		failAt(call.Location, pgerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name)
	case f.Hypothetical && direct != ordered:
		fail(missing.WithHint("To use the hypothetical-set aggregate %s, the number of hypothetical direct arguments (here %d) "+
			"must match the number of ordering columns (here %d).", name, direct, ordered))
	case !f.Hypothetical && ordered != 1 && f.OID < value.FirstUserOID:
		wanted, noun := len(f.Args)-1, "arguments"
		if wanted == 1 {
			noun = "argument"
		}
		fail(missing.WithHint("There is an ordered-set aggregate %s, but it requires %d direct %s, not %d.", name, wanted, noun, direct))
	}
}

// withFractionChecked returns a percentile that fails for a bad fraction even in a group with no rows, where the aggregate never
// sees the fraction. For a good constant, the planner reduces it to the percentile itself.
func withFractionChecked(percentile, fraction *algebra.Expr) *algebra.Expr {
	isNull := algebra.NewPredicate(algebra.IsNull, algebra.NewCall(algebra.CheckFraction, fraction))
	checked := algebra.NewExpr(algebra.Case, percentile.Type, isNull, algebra.NewNull(percentile.Type), percentile)
	checked.Collation, checked.Explicit, checked.Location = percentile.Collation, percentile.Explicit, percentile.Location
	return checked
}

// hypothetical writes the rank of a made-up row in terms of how many rows sort before it. use returns a count's result.
func (b *binder) hypothetical(call *algebra.Expr, use func(count *algebra.Expr) *algebra.Expr) *algebra.Expr {
	rows := builtin.CountRows()
	if condition := call.Condition(); condition != nil {
		rows = rows.FilteredBy(algebra.NewPredicate(algebra.IsTrue, condition))
	}
	var arms []*algebra.Expr
	for i, term := range call.OrderValues() {
		made, direction := call.Args[i], call.Aggregation.Order[i]
		arms = append(arms, b.precedes(term, made, direction), algebra.NewBool(true), b.precedes(made, term, direction), algebra.NewBool(false))
	}
	name := call.Func.NativeName()
	ahead := rows.FilteredBy(algebra.NewPredicate(algebra.Case, append(arms, algebra.NewBool(name == "cume_dist"))...))
	if name == "dense_rank" {
		for _, term := range call.OrderValues() {
			ahead = ahead.ThenBy(term, algebra.Direction{})
		}
		ahead.Aggregation.Distinct = true
	}
	one := algebra.NewInt(value.Int8, 1)
	next := func(count *algebra.Expr) *algebra.Expr { return b.operator("+", algebra.Nowhere, use(count), one) }
	ratio := func(part, whole *algebra.Expr) *algebra.Expr {
		return b.operator("/", algebra.Nowhere, b.coerce(part, value.Float8, builtin.Implicit), whole)
	}
	switch name {
	case "cume_dist":
		return ratio(next(ahead), next(rows))
	case "percent_rank":
		none := b.operator("=", algebra.Nowhere, use(rows), algebra.NewInt(value.Int8, 0))
		return ratio(use(ahead), algebra.NewExpr(algebra.Case, value.Int8, none, one, use(rows)))
	}
	return next(ahead)
}

// precedes returns the condition that x sorts strictly before y.
func (b *binder) precedes(x, y *algebra.Expr, direction algebra.Direction) *algebra.Expr {
	operator, null, other := "<", y, x
	if direction.Descending {
		operator = ">"
	}
	if direction.NullsFirst {
		null, other = x, y
	}
	return algebra.NewPredicate(algebra.Case,
		algebra.NewPredicate(algebra.IsNull, other), algebra.NewBool(false),
		algebra.NewPredicate(algebra.IsNull, null), algebra.NewBool(true),
		b.operator(operator, algebra.Nowhere, x, y))
}
