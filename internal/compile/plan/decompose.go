package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/aggregate"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// A fold is an aggregate that package aggregate computes itself, a row at a time, such as sum or array_agg. Any other is rewritten
// as an expression over folds: avg(x) as sum(x) / count(x), and one that only a source has as that source's aggregate over the
// elements of array_agg(x).

// splitAggregates leaves a Group with only folds, and computes its other aggregates from them.
func splitAggregates(group *algebra.Group) algebra.Node {
	folded := *group
	folded.Aggregates = nil
	use := func(fold *algebra.Expr) *algebra.Expr {
		at := assignOnce(&folded.Aggregates, fold)
		return folded.Aggregates[at].Column.Ref()
	}
	var once volatiles
	var computed []algebra.Assignment
	for _, a := range group.Aggregates {
		a.Expr = once.extract(a.Expr)
		if aggregate.IsFold(a.Expr) {
			folded.Aggregates = append(folded.Aggregates, algebra.Assignment{Column: a.Column, Expr: guarded(a.Expr)})
		} else {
			computed = append(computed, algebra.Assignment{Column: a.Column, Expr: decompose(a.Expr, use)})
		}
	}
	folded.Input = once.over(group.Input)
	return projected(&folded, computed...)
}

// volatiles holds the volatile parts of some calls, as columns to compute beneath them. A call may then be split into folds that
// see the same values, and equal arguments of two calls are not taken for one.
type volatiles struct {
	conditions, arguments []algebra.Assignment
}

// extract returns a call with columns in place of its volatile parts.
func (v *volatiles) extract(call *algebra.Expr) *algebra.Expr {
	if !call.IsVolatile() {
		return call
	}
	call = call.WithArgs(slices.Clone(call.Args)...)
	if condition := call.Condition(); condition != nil && condition.IsVolatile() {
		once := assignment(condition)
		v.conditions = append(v.conditions, once)
		call.Args[len(call.Args)-1] = once.Column.Ref()
	}
	written := guarded(call).Args
	args, own := slices.Clone(written), call.Aggregation.Arguments
	for i, arg := range written {
		if !arg.IsVolatile() {
			continue
		}
		direct := len(call.DirectArguments())
		if at := slices.IndexFunc(written[direct:own], arg.Equal); i >= own && at >= 0 { // ORDER BY names the argument.
			args[i] = args[direct+at]
			continue
		}
		once := assignment(arg)
		v.arguments = append(v.arguments, once)
		args[i] = once.Column.Ref()
	}
	return call.WithArgs(args...)
}

// over returns input with the columns. The arguments come second, since they test the conditions.
func (v *volatiles) over(input algebra.Node) algebra.Node {
	return projected(projected(input, v.conditions...), v.arguments...)
}

// decompose rewrites the call of an aggregate, over a group or a window, as an expression over folds. use returns what
// stands for a fold's result. The folds' arguments are safe to compute for rows that fail their FILTER.
func decompose(call *algebra.Expr, use func(fold *algebra.Expr) *algebra.Expr) *algebra.Expr {
	call = guarded(call)
	switch {
	case aggregate.IsFold(call):
		return use(call)
	case call.Func.OID >= value.FirstUserOID: // A source's own may only share a name with those below.
	case call.Func.NativeName() == "avg":
		return average(call, use)
	case call.Func.NativeName() == "regr_count":
		y, x := call.Args[0], call.Args[1]
		if call.Aggregation.Distinct {
			call = orderedByArguments(call)
		}
		return use(countOf(call, onlyIf(not(isNull(y)), x)))
	}
	return reduction(call, use)
}

// guarded returns a call whose arguments are computed only for the rows that pass its FILTER.
func guarded(call *algebra.Expr) *algebra.Expr {
	condition := call.Condition()
	if condition == nil {
		return call
	}
	args := slices.Clone(call.Args)
	for i, arg := range slices.Concat(call.Arguments(), call.OrderValues()) {
		// A direct argument belongs to the group, and SQL does not let it read the row's columns.
		if arg.Op != algebra.ColumnRef && arg.Op != algebra.Const && i >= len(call.DirectArguments()) {
			args[i] = onlyIf(condition, arg)
		}
	}
	return call.WithArgs(args...)
}

// onlyIf returns e where a condition holds, and otherwise NULL.
func onlyIf(condition, e *algebra.Expr) *algebra.Expr {
	choice := algebra.NewExpr(algebra.Case, e.Type, condition, e, algebra.NewNull(e.Type))
	choice.Typmod, choice.Collation = e.Typmod, e.Collation
	return choice
}

// average is a sum over a count. The division is PostgreSQL's own, so the digits are too.
func average(call *algebra.Expr, use func(*algebra.Expr) *algebra.Expr) *algebra.Expr {
	arg, divisor := call.Args[0], call.Type
	switch divisor {
	case value.Interval:
		divisor = value.Float8
	case value.Float8:
		arg = cast(arg, value.Float8)
	}
	sum := builtin.Exact("sum", arg.Type)
	total, count := use(call.Calling(sum, sum.Result, arg)), use(countOf(call, arg))
	if call.Type == value.Float8 { // PostgreSQL starts this sum from 0, so it is never -0.
		total = builtin.Call("+", algebra.NewConst(value.Float8, value.Datum{}), total)
	}
	return algebra.NewCall(builtin.Exact("/", call.Type, divisor), cast(total, call.Type), cast(count, divisor))
}

func countOf(call, arg *algebra.Expr) *algebra.Expr {
	return call.Calling(builtin.Exact("count", builtin.TypeNamed("any")), value.Int8, arg)
}

// reduction gathers each argument into an array, for a source to aggregate.
func reduction(call *algebra.Expr, use func(*algebra.Expr) *algebra.Expr) *algebra.Expr {
	unfit := func(arg *algebra.Expr) bool { return arg.Type.Array == nil }
	if args := call.Arguments(); len(args) == 0 || call.Func.OrderedSet || slices.ContainsFunc(args, unfit) {
		check(pgerr.Unsupported("the aggregate %s", call.Func.Signature()).At(call.Location).
			WithHint("Compute it in a view in the source."))
	}
	if call.Aggregation.Distinct {
		call = orderedByArguments(call) // Each array then leaves out the same rows.
	}
	gather := builtin.Exact("array_agg", builtin.TypeNamed("anynonarray"))
	e := algebra.NewExpr(algebra.Reduce, call.Type, algebra.MapExprs(call.Arguments(), func(arg *algebra.Expr) *algebra.Expr {
		return use(call.Calling(gather, arg.Type.Array, arg))
	})...)
	e.Func, e.Collation, e.InputCollation, e.Location = call.Func, call.Collation, call.InputCollation, call.Location
	return e
}

// cast converts between types that have a cast function.
func cast(e *algebra.Expr, to *value.Type) *algebra.Expr {
	if e.Type == to {
		return e
	}
	way, _ := builtin.FindCast(e.Type, to)
	return algebra.NewCall(way.Function, e)
}
