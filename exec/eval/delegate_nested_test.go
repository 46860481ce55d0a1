//go:build !serverless

package eval

import (
	"fmt"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func TestNestedCallsAreOneStatement(t *testing.T) {
	env, c := delegating(t, `
		CREATE FUNCTION filled(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT COALESCE($1, 7)';
		CREATE FUNCTION digits(int, int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT 10 * $1 + $2'`)
	call := func(name string, args ...*algebra.Expr) *algebra.Expr {
		return algebra.NewCall(c.Functions("", name)[0], args...)
	}
	x, y := &algebra.Column{Type: value.Int4}, &algebra.Column{Type: value.Int4}
	p := &Program{env: env, input: []*algebra.Column{x, y}}
	evaluate, err := p.nested(call("digits", call("digits", algebra.NewInt(value.Int4, 9), y.Ref()), call("filled", x.Ref())))
	if evaluate == nil || err != nil {
		t.Fatalf("the calls were not nested: %v", err)
	}
	xs, ys := value.NewVector(value.Int4, 3), value.NewVector(value.Int4, 3)
	xs.Ints, xs.Nulls[1] = []int64{1, 0, 3}, true
	ys.Ints, ys.Nulls[2] = []int64{4, 5, 0}, true
	out, err := evaluate(&value.Batch{Rows: 3, Columns: []*value.Vector{xs, ys}}, value.AllRows(3))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(out.Ints[:2], out.Nulls, p.Delegations()); got != "[941 957] [false false true] [{a filled(integer)} {a digits(integer, integer)}]" {
		t.Errorf("got %s", got)
	}
}
