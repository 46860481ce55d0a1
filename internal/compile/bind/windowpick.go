package bind

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// The functions that pick a row compute their value only at that row, and their default only if there is none. So the window
// fetches the columns that the value reads, and the rest is computed above it. lag(1 / x, 2, 1 / y) is, in effect:
//
//	CASE lag(true, 2, false) WHEN true THEN 1 / lag(x, 2) WHEN false THEN 1 / y END

var pickingFunctions = []string{"lag", "lead", "first_value", "last_value", "nth_value"}

// The positions of their arguments.
const (
	valueArgument = iota
	offsetArgument
	defaultArgument
)

func picksRow(call *algebra.Expr) bool {
	return call.Func.Kind == algebra.WindowFunction && slices.Contains(pickingFunctions, call.Func.NativeName())
}

// allPlain reports whether each expression is a column or a constant, so that computing it for every row changes nothing.
func allPlain(exprs []*algebra.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *algebra.Expr) bool {
		return e.Plain().Op != algebra.ColumnRef && e.Contains(func(part *algebra.Expr) bool {
			return part.Op == algebra.ColumnRef || part.Plan != nil || part.CallsVolatile()
		})
	})
}

// computedAfterPicking returns the result of a call that picks a row, in the form above.
func (w *windower) computedAfterPicking(node *algebra.Window, call *algebra.Expr) *algebra.Expr {
	call, frame, offsets := call.Unframed()
	args := slices.Clone(call.Args)
	if len(args) > offsetArgument && !allPlain(args[offsetArgument:][:1]) {
		args[offsetArgument] = w.column(args[offsetArgument]).Ref() // Every fetch must go to the same row.
	}
	fetch := func(value, otherwise *algebra.Expr) *algebra.Expr {
		own := slices.Clone(args)
		own[valueArgument] = value
		if len(own) > defaultArgument {
			own[defaultArgument] = otherwise
		}
		fetched := call.Calling(call.Func, value.Type, own...)
		fetched.InputCollation = value.Collation
		return w.result(node, fetched.Over(frame, offsets))
	}
	found := fetch(algebra.NewBool(true), algebra.NewBool(false))
	picked := args[valueArgument].ReplaceDeep(func(e *algebra.Expr, _ bool) *algebra.Expr {
		if e.Op != algebra.ColumnRef || !w.available[e.Column] {
			return nil
		}
		return standIn(fetch(e, algebra.NewNull(e.Type)).Column, e)
	})
	result := algebra.NewExpr(algebra.Case, call.Type, found, picked)
	if len(args) > defaultArgument {
		result.Args = append(result.Args, negatedIf(true, found), args[defaultArgument])
	}
	result.Args, result.Collation = append(result.Args, algebra.NewNull(call.Type)), call.Collation
	return result
}
