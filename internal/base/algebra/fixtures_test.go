package algebra

import (
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/value"
)

var (
	plus   = &Function{Name: "+", Kind: Operator, Result: value.Int4}
	equals = &Function{Name: "=", Kind: Operator, Result: value.Bool}
	sum    = &Function{Name: "sum", Kind: AggregateFunction, Result: value.Int8}
)

func integer(n int64) *Expr { return NewInt(value.Int4, n) }

func column(name string) *Column { return NewColumn(name, integer(0)) }

// scanOf returns a scan of a new table.
func scanOf(columns ...*Column) *Scan { return &Scan{Table: new(Table), Output: columns} }

// exists returns EXISTS (SELECT FROM input WHERE condition).
func exists(input Node, condition *Expr) *Expr {
	e := NewPredicate(Exists)
	e.Plan = &Filter{Input: input, Conditions: []*Expr{condition}}
	return e
}

func nameOf(c *Column) string { return c.Name }

func expectText(t *testing.T, e *Expr, want string) {
	t.Helper()
	if got := Format(e, new(value.Settings), nameOf); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// expectSet compares a set with the sorted names of its columns.
func expectSet(t *testing.T, set ColumnSet, want string) {
	t.Helper()
	names := Map(set.List(), nameOf)
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got the columns %q, want %q", got, want)
	}
}
