package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// These are the small tools that every pass rewrites a logical plan with.

// split returns the items that pass a test, and the others.
func split[T any](items []T, test func(T) bool) (passed, others []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			others = append(others, item)
		}
	}
	return passed, others
}

// matching returns the items that pass a test, or nil if none does.
func matching[T any](items []T, test func(T) bool) []T {
	passed, _ := split(items, test)
	return passed
}

// without returns the items that fail a test, or nil if none does.
func without[T any](items []T, test func(T) bool) []T {
	_, others := split(items, test)
	return others
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// among returns a test of whether an expression equals one of exprs.
func among(exprs []*algebra.Expr) func(*algebra.Expr) bool {
	const worthHashing = 16
	if len(exprs) >= worthHashing {
		return algebra.NewExprSet(exprs).Has
	}
	return func(e *algebra.Expr) bool { return slices.ContainsFunc(exprs, e.Equal) }
}

func isConst(e *algebra.Expr) bool         { return e.Op == algebra.Const }
func not(e *algebra.Expr) *algebra.Expr    { return algebra.NewPredicate(algebra.Not, e) }
func isNull(e *algebra.Expr) *algebra.Expr { return algebra.NewPredicate(algebra.IsNull, e) }
func bigint(n int64) *algebra.Expr         { return algebra.NewInt(value.Int8, n) }

func columnsOf(n algebra.Node) algebra.ColumnSet { return algebra.SetOf(n.Columns()...) }

func filtered(n algebra.Node, conditions ...*algebra.Expr) algebra.Node {
	if len(conditions) == 0 {
		return n
	}
	return &algebra.Filter{Input: n, Conditions: conditions}
}

func projected(n algebra.Node, assignments ...algebra.Assignment) algebra.Node {
	if len(assignments) == 0 {
		return n
	}
	return &algebra.Project{Input: n, Assignments: assignments}
}

// withInput returns a node that has one input, with another in its place and with rewrite applied to its expressions.
func withInput(n, input algebra.Node, rewrite func(*algebra.Expr) *algebra.Expr) algebra.Node {
	return n.Map(func(algebra.Node) algebra.Node { return input }, rewrite)
}

// replaced returns a plan with another node in the place of one of its own.
func replaced(plan, old, other algebra.Node) algebra.Node {
	return algebra.ReplaceNodes(plan, func(n algebra.Node) algebra.Node {
		if n != old {
			return nil
		}
		return other
	})
}

// assignment defines a new, nameless column as e.
func assignment(e *algebra.Expr) algebra.Assignment {
	return algebra.Assignment{Column: algebra.NewColumn("", e), Expr: e}
}

// assignOnce returns the position of the assignment that computes e. If there is none, it appends one.
func assignOnce(assignments *[]algebra.Assignment, e *algebra.Expr) int {
	at := slices.IndexFunc(*assignments, func(a algebra.Assignment) bool { return a.Expr.Equal(e) })
	if at < 0 {
		at = len(*assignments)
		*assignments = append(*assignments, assignment(e))
	}
	return at
}

// neededOf returns the assignments whose columns are needed.
func neededOf(assignments []algebra.Assignment, needed algebra.ColumnSet) []algebra.Assignment {
	return matching(assignments, func(a algebra.Assignment) bool { return needed[a.Column] })
}

// substitution returns a function that writes the assignments' expressions in place of their columns.
func substitution(assignments []algebra.Assignment) func(*algebra.Expr) *algebra.Expr {
	if len(assignments) == 0 {
		return algebra.Keep
	}
	byColumn := make(map[*algebra.Column]*algebra.Expr, len(assignments))
	for _, a := range assignments {
		byColumn[a.Column] = a.Expr
	}
	return func(e *algebra.Expr) *algebra.Expr {
		return e.ReplaceDeep(func(e *algebra.Expr, _ bool) *algebra.Expr {
			if e.Op != algebra.ColumnRef {
				return nil
			}
			return byColumn[e.Column]
		})
	}
}

// renaming returns a function that makes an expression read each of to in place of the same element of from.
func renaming(from, to []*algebra.Column) func(*algebra.Expr) *algebra.Expr {
	return substitution(algebra.Renames(to, from))
}
