package eval

import (
	"strings"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// overSamples evaluates an expression of a column that holds 0, 2, NULL and 5. It returns the results, or an error's SQLSTATE.
func overSamples(column *algebra.Column, e *algebra.Expr) string {
	settings := new(value.Settings)
	input := &value.Vector{Type: value.Int4, Ints: []int64{0, 2, 0, 5}, Nulls: []bool{false, false, true, false}}
	p, err := Compile(&Env{Settings: settings}, []*algebra.Column{column}, e)
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	out, err := p.Run(&value.Batch{Rows: input.Len(), Columns: []*value.Vector{input}})
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	var results []string
	for row, null := range out.Columns[0].Nulls {
		if null {
			results = append(results, "NULL")
		} else {
			results = append(results, string(out.Columns[0].AppendText(nil, row, settings)))
		}
	}
	return strings.Join(results, " ")
}

func TestArgumentsAreComputedOnlyWhereNeeded(t *testing.T) {
	column := &algebra.Column{Name: "n", Type: value.Int4}
	n := &algebra.Expr{Op: algebra.ColumnRef, Type: value.Int4, Column: column}
	number := func(i int64) *algebra.Expr { return algebra.NewInt(value.Int4, i) }
	quotient, zero := builtin.Call("/", number(10), n), builtin.Call("=", n, number(0))
	large := builtin.Call(">", quotient, number(3))
	for name, c := range map[string]struct {
		expr *algebra.Expr
		want string
	}{
		"unguarded": {quotient, "22012"},
		"NULL":      {builtin.Call("+", n, number(1)), "1 3 NULL 6"},
		"CASE":      {algebra.NewExpr(algebra.Case, value.Int4, zero, number(-1), quotient), "-1 5 NULL 2"},
		"COALESCE":  {algebra.NewExpr(algebra.Coalesce, value.Int4, n, quotient, number(9)), "0 2 9 5"},
		"OR":        {algebra.NewPredicate(algebra.Or, zero, large), "t t NULL f"},
		"AND":       {algebra.NewPredicate(algebra.And, algebra.NewPredicate(algebra.Not, zero), large), "f t NULL f"},
	} {
		if got := overSamples(column, c.expr); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
