package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
)

// A correlated subquery calls its volatile functions anew for each outer row, and one that is not correlated calls them once.
//
// A correlated WITH query that is volatile must be computed once for each outer row, however often it is read. Its spool holds
// the rows for all the outer rows together, and a reader must get only its own. So the outer rows are numbered, and
//
//	WITH w AS (SELECT random() + o.x AS r) SELECT … FROM w
//
// becomes
//
//	WITH w AS (SELECT random() + o.x AS r, o.number) SELECT … FROM w WHERE w.number = o.number
//
// which is then decorrelated as any other subquery is.

// withInvocations returns the outer rows and the subquery rewritten in that way, if it has such a WITH query.
func withInvocations(outer, subquery algebra.Node) (algebra.Node, algebra.Node) {
	number := assignment(algebra.NewRanking(builtin.Exact("row_number")))
	numbered := &algebra.Window{Input: outer, Functions: []algebra.Assignment{number}}
	rewritten := divideSpools(subquery, columnsOf(numbered), number.Column)
	if !algebra.OuterColumns(rewritten)[number.Column] {
		return outer, subquery
	}
	return numbered, rewritten
}

// divideSpools adds an outer row's number to the spools that depend on the outer columns, and has their readers test it.
// The subqueries within n have their own turn.
func divideSpools(n algebra.Node, outer algebra.ColumnSet, number *algebra.Column) algebra.Node {
	if let, is := n.(*algebra.Let); is && outer.Feeds(let.Plan) {
		tag := assignment(number.Ref())
		readers := algebra.ReplaceNodes(let.Input, func(n algebra.Node) algebra.Node {
			replay, is := n.(*algebra.Replay)
			if !is || replay.Definition != let.Definition {
				return nil
			}
			wider, own := *replay, tag.Column.Copy()
			wider.From, wider.Output = append(slices.Clip(replay.From), tag.Column), append(slices.Clip(replay.Output), own)
			return filtered(&wider, sameNumber(own, number))
		})
		n = &algebra.Let{Definition: let.Definition, Plan: projected(let.Plan, tag), Input: readers}
	}
	return n.Map(func(input algebra.Node) algebra.Node { return divideSpools(input, outer, number) }, algebra.Keep)
}

// changesWhenRerun reports whether a plan calls a volatile function outside its WITH queries, which keep their rows.
func changesWhenRerun(n algebra.Node) bool {
	switch n := n.(type) {
	case *algebra.Let:
		return changesWhenRerun(n.Input)
	case *algebra.Recursion:
		return false
	}
	return algebra.CallsVolatile(n) || slices.ContainsFunc(n.Inputs(), changesWhenRerun)
}

// sameForAllRows spools a volatile plan that is not correlated, so that joining it to each outer row does not rerun it.
func sameForAllRows(n algebra.Node) algebra.Node {
	if !changesWhenRerun(n) || len(algebra.OuterColumns(n)) > 0 {
		return n
	}
	definition := &algebra.Definition{Name: "SubPlan"}
	return &algebra.Let{Definition: definition, Plan: n, Input: replayOf(definition, n)}
}
