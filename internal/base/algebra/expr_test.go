package algebra

import (
	"slices"
	"testing"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func TestReplaceCopiesOnlyWhatChanges(t *testing.T) {
	a, b := column("a"), column("b")
	untouched := NewCall(plus, b.Ref(), integer(1))
	e := NewCall(equals, NewCall(plus, a.Ref(), a.Ref()), untouched)
	replaced := e.Replace(func(part *Expr) *Expr {
		if part.Column != a {
			return nil
		}
		return integer(7)
	})
	expectText(t, replaced, "((7 + 7) = (b + 1))")
	expectText(t, e, "((a + a) = (b + 1))")
	if replaced.Args[1] != untouched || e.Replace(func(*Expr) *Expr { return nil }) != e {
		t.Error("a part that did not change was copied")
	}
}

func TestBodyLeavesAnInnerSubjectAlone(t *testing.T) {
	subject := NewExpr(Subject, value.Int4)
	inner := NewExpr(With, value.Int4, NewCall(plus, subject, integer(1)), NewCall(plus, subject, integer(2)))
	outer := NewExpr(With, value.Int4, column("a").Ref(), NewCall(plus, subject, inner))
	expectText(t, outer.Body(), "(a + ((a + 1) + 2))")
}

func TestEqual(t *testing.T) {
	a := column("a")
	decimal := func(text string) *Expr {
		v := value.NewVector(value.Numeric, 1)
		if err := value.Numeric.Codec.ParseText(v, 0, []byte(text), nil); err != nil {
			t.Fatal(err)
		}
		return NewConst(value.Numeric, v.Datum(0))
	}
	for name, c := range map[string]struct {
		x, y *Expr
		want bool
	}{
		"the same call":      {NewCall(plus, a.Ref(), integer(1)), NewCall(plus, a.Ref(), integer(1)), true},
		"the same number":    {decimal("1"), NewConst(value.Numeric, value.Datum{Numeric: numeric.FromInt(1)}), true},
		"a column's copy":    {a.Ref(), a.Copy().Ref(), false},
		"another scale":      {decimal("1.0"), decimal("1.00"), false},
		"another type":       {integer(1), NewInt(value.Int8, 1), false},
		"NULL and zero":      {NewNull(value.Int4), integer(0), false},
		"a filter and order": {NewAggregate(sum, value.Int8, a.Ref()).FilteredBy(a.Ref()), NewAggregate(sum, value.Int8, a.Ref()).ThenBy(a.Ref(), Direction{}), false},
	} {
		if got := c.x.Equal(c.y); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestConjunctsFlattenOnlyAnd(t *testing.T) {
	a, b, c := column("a").Ref(), column("b").Ref(), column("c").Ref()
	e := NewPredicate(And, a, NewPredicate(And, b, NewPredicate(Or, c, NewPredicate(And, a, b))))
	expectText(t, Conjunction(e.Conjuncts()), "(a AND b AND (c OR (a AND b)))")
}

func TestUnwidenedKeepsANarrowingCast(t *testing.T) {
	a := column("a").Ref()
	widened, narrowed := NewCall(&Function{Cast: true, Result: value.Int8}, a), NewCall(&Function{Cast: true, Result: value.Int2}, a)
	if widened.Unwidened() != a || narrowed.Unwidened() != narrowed {
		t.Error("only the cast to bigint should be dropped")
	}
}

func TestAggregateKeepsItsPartsApart(t *testing.T) {
	a, b, c := column("a").Ref(), column("b").Ref(), column("c").Ref()
	plain := NewAggregate(sum, value.Int8, a)
	call := plain.FilteredBy(c).ThenBy(b, Direction{Descending: true}).FilteredBy(a)
	expectText(t, call, "sum(a ORDER BY b DESC NULLS LAST) FILTER (WHERE (a AND c))")
	expectText(t, plain, "sum(a)")
	count := &Function{Name: "count", Kind: AggregateFunction}
	expectText(t, call.Calling(count, value.Int8, b, c), "count(b, c ORDER BY b DESC NULLS LAST) FILTER (WHERE (a AND c))")

	frame, offsets := Frame{Unit: Rows, Start: Preceding, End: Following}, []*Expr{integer(1), integer(2)}
	gotCall, gotFrame, gotOffsets := call.Over(frame, offsets).Unframed()
	if !gotCall.Equal(call) || gotFrame != frame || !slices.Equal(gotOffsets, offsets) {
		t.Error("Unframed did not undo Over")
	}
}

func TestFormatQuotesText(t *testing.T) {
	text := NewConst(value.Text, value.Datum{Bytes: []byte("it's")})
	expectText(t, NewExpr(Case, value.Text, NewBool(true), text, NewNull(value.Text)), "CASE WHEN true THEN 'it''s' ELSE NULL END")
}

func TestQuoteName(t *testing.T) {
	if !slices.IsSorted(keywords) {
		t.Error("the keywords must be sorted to be searched")
	}
	for name, want := range map[string]string{
		"total_2": "total_2", "name": "name", "order": `"order"`, "Total": `"Total"`, "2nd": `"2nd"`, "": `""`, `a"b`: `"a""b"`, "é": `"é"`,
	} {
		if got := QuoteName(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
