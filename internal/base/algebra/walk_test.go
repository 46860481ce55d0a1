package algebra

import (
	"reflect"
	"slices"
	"testing"
)

// A pass that rewrites a plan through Map must reach every input, and lose nothing else that a node holds.
func TestMapKeepsEveryNodeWhole(t *testing.T) {
	a, b := column("a"), column("b")
	left, right, spool := scanOf(a), scanOf(b), new(Definition)
	conditions, assignments := []*Expr{a.Ref()}, []Assignment{{b, a.Ref()}}
	keys, columns := []SortKey{{Column: a, Descending: true}}, []*Column{a}
	for _, n := range []Node{
		&Scan{Table: new(Table), Alias: "t", Only: true, Output: columns, Sample: &Sample{"system", integer(1), integer(2)}},
		&Values{Output: columns, Rows: [][]*Expr{conditions}},
		&Filter{left, conditions},
		&Project{left, assignments},
		&Join{LeftJoin, left, right, conditions, true},
		&Group{left, assignments, assignments, assignments, true},
		&Sort{left, keys},
		&Limit{left, integer(1), integer(2), true},
		&Window{left, columns, keys, assignments},
		&Let{spool, left, right, a},
		&Replay{spool, columns, columns, b},
		&Append{columns, []Branch{{left, columns}, {right, columns}}},
		&Recursion{columns, Branch{left, columns}, Branch{right, columns}, spool, true},
		&Expand{left, assignments, b},
	} {
		if !reflect.DeepEqual(n.Map(Keep, Keep), n) {
			t.Errorf("%T: the copy differs", n)
		}
		other := Node(scanOf())
		mapped := n.Map(func(Node) Node { return other }, Keep)
		if !slices.Equal(mapped.Inputs(), slices.Repeat([]Node{other}, len(n.Inputs()))) {
			t.Errorf("%T: an input was not mapped", n)
		}
		if slices.Contains(n.Inputs(), other) {
			t.Errorf("%T: the original was changed", n)
		}
	}
}

func TestSubqueryReadsOnlyItsOuterColumns(t *testing.T) {
	a, b, c := column("a"), column("b"), column("c")
	innermost := exists(scanOf(c), NewCall(equals, c.Ref(), NewCall(plus, a.Ref(), b.Ref())))
	subquery := exists(scanOf(b), innermost)
	expectSet(t, ReadBy(innermost), "a b")
	expectSet(t, ReadBy(subquery), "a")
	expectSet(t, OuterColumns(&Filter{scanOf(a), []*Expr{subquery}}), "")
	if !SetOf(a).Covers(subquery) || SetOf(b, c).Touches(subquery) || !SetOf(a).Feeds(subquery.Plan) {
		t.Error("the subquery should depend on a alone")
	}
}

func TestSearchesReachIntoSubqueries(t *testing.T) {
	a, b := column("a"), column("b")
	outer, inner, other := scanOf(a), scanOf(b), scanOf(b)
	root := &Filter{outer, []*Expr{exists(inner, NewCall(equals, a.Ref(), b.Ref())), exists(outer, a.Ref())}}
	if !slices.Equal(Tables(root), []*Table{outer.Table, inner.Table}) {
		t.Error("Tables should list both tables, each once")
	}
	replaced := ReplaceNodes(root, func(n Node) Node {
		if n != Node(inner) {
			return nil
		}
		return other
	})
	if !slices.Equal(Tables(replaced), []*Table{outer.Table, other.Table}) {
		t.Error("ReplaceNodes missed the subquery's scan")
	}
	if OnlyScan(root) != nil || OnlyScan(&Filter{outer, []*Expr{a.Ref()}}) != outer {
		t.Error("a filter is only a scan if it has no subquery")
	}
}

func TestReadColumnsLeavesOutTheUnused(t *testing.T) {
	a, b, c := column("a"), column("b"), column("c")
	sorted := &Sort{&Filter{scanOf(a, b, c, column("unused")), []*Expr{b.Ref()}}, []SortKey{{Column: c}}}
	expectSet(t, (&Query{Root: sorted, Output: []*Column{a}}).ReadColumns(), "a b c")
}
