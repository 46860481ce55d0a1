package plan

import (
	"slices"
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Several rewrites compute an expression for rows that the query might never have computed it for. These say when that is safe.

// cannotFail reports whether e raises no error, whatever the row.
func cannotFail(e *algebra.Expr) bool {
	return !e.Contains(func(e *algebra.Expr) bool {
		switch {
		case e.Op == algebra.ConvertIO:
			return e.Args[0].Op != algebra.Const
		case e.Plan != nil || e.Op == algebra.Array || e.Op == algebra.Checked:
			return true
		case e.Func == nil || e.Func.Leakproof:
			return false
		case e.Func.NativeName() == "~~" || e.Func.NativeName() == "!~~": // A pattern is bad only if it ends in its escape.
			return e.Args[1].Op != algebra.Const || strings.HasSuffix(string(e.Args[1].Value.Bytes), `\`)
		}
		return !slices.Contains(comparisons, e.Func.NativeName())
	})
}

// withoutOperations returns e with only the arguments left of the operations that pass a test, for cannotFail to judge the rest.
func withoutOperations(e *algebra.Expr, test func(*algebra.Expr) bool) *algebra.Expr {
	return e.Replace(func(e *algebra.Expr) *algebra.Expr {
		if !test(e) {
			return nil
		}
		args := algebra.MapExprs(e.Args, func(arg *algebra.Expr) *algebra.Expr { return withoutOperations(arg, test) })
		return algebra.NewExpr(algebra.Coalesce, e.Type, args...)
	})
}

// isSafeEarly reports whether e may be computed for every row of an input, though another condition may be there to guard it.
func isSafeEarly(e *algebra.Expr) bool {
	return !e.IsVolatile() && cannotFail(withoutOperations(e, failsOnlyOnOverflow))
}

// safeFunctions fail only on overflow, for numbers, times and text.
var safeFunctions = []string{"+", "-", "*", "||", "abs", "lower", "upper", "btrim", "date", "textcat"}

func failsOnlyOnOverflow(e *algebra.Expr) bool {
	isFlatArray := e.Op == algebra.Array && !slices.ContainsFunc(algebra.TypesOf(e.Args), (*value.Type).IsArray)
	isSafeCall := e.Op == algebra.Call && slices.Contains(safeFunctions, e.Func.NativeName()) && all(e.Func.Args, isPlainType)
	return isFlatArray || isSafeCall || isWidening(e)
}

func isPlainType(t *value.Type) bool {
	return t.Layout != value.BytesLayout || t == value.Text || t == value.Varchar || t == value.Bpchar
}

func isWidening(e *algebra.Expr) bool {
	if e.Op != algebra.Call || !e.Func.Cast || len(e.Args) != 1 {
		return false
	}
	cast, _ := builtin.FindCast(e.Args[0].Type, e.Type)
	return cast.Function == e.Func && cast.Context == builtin.Implicit
}

// behindGuards returns an expression of one input that is NULL, and so cannot fail, for the rows that the join's conditions on that
// input alone rule out. An outer join cannot drop those rows first.
func behindGuards(e *algebra.Expr, side algebra.ColumnSet, conditions []*algebra.Expr) *algebra.Expr {
	guards := matching(conditions, func(guard *algebra.Expr) bool { return side.Covers(guard) && canInline(guard) })
	if len(guards) == 0 || cannotFail(e) {
		return e
	}
	choice := algebra.NewExpr(algebra.Case, e.Type, algebra.Conjunction(guards), e, algebra.NewNull(e.Type))
	choice.Collation = e.Collation
	return choice
}
