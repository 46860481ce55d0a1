package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
	"pgsmj/value"
)

// splitAggregates rewrites each avg as a sum over a count, which can be computed in parts. The division is PostgreSQL's own,
// so the digits are too.
func splitAggregates(group *algebra.Group) algebra.Node {
	averages, others := split(group.Aggregates, func(a algebra.Assignment) bool { return a.Expr.Func.Name == "avg" })
	folded := *group
	folded.Aggregates = others
	use := func(average *algebra.Expr, f *algebra.Function, arg *algebra.Expr) *algebra.Expr {
		call := average.WithArgs(arg)
		call.Func, call.Type = f, f.Result
		at := slices.IndexFunc(folded.Aggregates, func(a algebra.Assignment) bool { return a.Expr.Equal(call) })
		if at < 0 {
			at, folded.Aggregates = len(folded.Aggregates), append(folded.Aggregates, assignment(call))
		}
		return folded.Aggregates[at].Column.Ref()
	}
	for i, a := range averages {
		arg, divisor := a.Expr.Args[0], a.Expr.Type
		if divisor == value.Interval {
			divisor = value.Float8
		} else if divisor == value.Float8 {
			arg = cast(arg, value.Float8)
		}
		sum := use(a.Expr, builtin.Exact("sum", arg.Type), arg)
		count := use(a.Expr, builtin.Exact("count", builtin.TypeNamed("any")), arg)
		averages[i].Expr = algebra.NewCall(builtin.Exact("/", a.Expr.Type, divisor), cast(sum, a.Expr.Type), cast(count, divisor))
	}
	return projected(&folded, averages)
}

// cast converts between types that have a cast function.
func cast(e *algebra.Expr, to *value.Type) *algebra.Expr {
	if e.Type == to {
		return e
	}
	way, _ := builtin.FindCast(e.Type, to)
	return algebra.NewCall(way.Function, e)
}

func assignment(e *algebra.Expr) algebra.Assignment {
	return algebra.Assignment{Column: algebra.NewColumn("", e), Expr: e}
}
