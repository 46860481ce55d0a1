package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/join"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source/stored"
)

// A join's smaller input is read first, and its keys are sent to the sources of the larger one, as a runtime filter. In
//
//	SELECT … FROM customers c JOIN invoices i ON i.customer = c.id WHERE c.band = 7
//
// the scan of invoices waits for the customers, and then asks only for customer = ANY(their ids). This file decides where that may
// pay, follows the key down through the larger input, and puts a Late condition on each scan that it reaches.

const (
	// Keys are collected if they are expected to be at most this part of all there could be.
	selectiveKeys = 0.5
	// minFilteredRows is the least that a scan must return to be worth keeping waiting.
	minFilteredRows = 1000
)

func late(form *algebra.Expr, definition *algebra.Definition, fraction float64) *algebra.Expr {
	e := algebra.NewPredicate(algebra.Late, form)
	e.Definition, e.Value.Float = definition, fraction
	return e
}

func isLate(e *algebra.Expr) bool { return e.Op == algebra.Late }

func withoutLate(n algebra.Node) algebra.Node {
	if filter, is := n.(*algebra.Filter); is {
		return filtered(filter.Input, without(filter.Conditions, isLate)...)
	}
	return n
}

// keyList is a list of keys that the buffered input will collect.
type keyList struct {
	join.List
	key *algebra.Expr // the condition that it is for
}

// addRuntimeFilters returns the streamed input with the buffered one's keys applied to its scans. It notes what must be collected for that.
func (j *joinBuilder) addRuntimeFilters(streamed algebra.Node) algebra.Node {
	side, buffered := 1-j.buffered, j.inputs[j.buffered]
	if joinKinds[j.kind].keep[side] == join.KeepUnmatched || j.kind == algebra.NotInJoin {
		return streamed
	}
	for _, key := range j.keys {
		domain := max(1, distinct(key.sides[side], j.rows(streamed)), distinct(key.sides[j.buffered], 0))
		fraction := min(1, buffered.rows/domain)
		j.bloom = j.bloom || fraction <= selectiveKeys && j.rows(streamed) >= parallelRows || j.Eager
		// An input that is about to be read first anyway may turn out smaller than expected.
		wanted := fraction <= selectiveKeys || j.mayBroadcast() && !j.certain[j.buffered] || j.Eager
		listed := listType(key.sides[side].Type)
		if !j.Pushdown || key.nullSafe || key.collator != nil || !wanted || listed == nil || isConvertedTime(key.sides[j.buffered]) {
			continue
		}
		f := runtimeFilter{planner: j.planner, listed: listed, fraction: fraction, equality: key.condition, definition: new(algebra.Definition)}
		streamed = f.apply(streamed, key.sides[side])
		if f.applied {
			j.keyLists = append(j.keyLists, keyList{join.List{Definition: f.definition, Type: listed, Domain: domain}, key.condition})
		}
	}
	return streamed
}

// listType returns the type of the list that a key is sought in, or nil.
func listType(t *value.Type) *value.Type {
	if t == value.Varchar || t == value.Name {
		return value.Text
	}
	if builtin.Exact("=", t, t) == nil || t.Opaque() || t.Layout == value.FloatLayout {
		return nil
	}
	return t
}

func asText(e *algebra.Expr) *algebra.Expr {
	relabeled := algebra.NewExpr(algebra.Relabel, value.Text, e)
	relabeled.Collation = e.Collation
	return relabeled
}

// runtimeFilter applies one list of keys.
type runtimeFilter struct {
	*planner
	definition   *algebra.Definition // of the list
	listed       *value.Type         // of its elements
	equality     *algebra.Expr       // the join's condition, whose collation the filter must have
	fraction     float64             // of the rows that should pass
	applied      bool                // to some scan
	inLargeUnion bool                // whose branches may each be small
}

// apply returns n without some of the rows whose key is not listed. Rows whose key is NULL may come or go too.
func (f *runtimeFilter) apply(n algebra.Node, key *algebra.Expr) algebra.Node {
	into := func(input algebra.Node) algebra.Node { return f.apply(input, key) }
	f.stopIfCanceled()
	if !columnsOf(n).Covers(key) {
		return n
	}
	switch n := n.(type) {
	case *algebra.Scan:
		return filtered(n, f.condition(n, n, key)...)
	case *algebra.Filter:
		if scan, is := n.Input.(*algebra.Scan); is {
			return filtered(scan, slices.Concat(n.Conditions, f.condition(scan, n, key))...)
		}
		return n.Map(into, algebra.Keep)
	case *algebra.Sort, *algebra.Expand:
		return n.Map(into, algebra.Keep)
	case *algebra.Project:
		key = substitution(without(n.Assignments, func(a algebra.Assignment) bool { return a.Column.Opaque }))(key)
		return n.Map(into, algebra.Keep)
	case *algebra.Group:
		if f.dropsWholeGroups(key, algebra.Targets(n.Keys)) {
			key = substitution(n.Keys)(key)
			return n.Map(into, algebra.Keep)
		}
	case *algebra.Window:
		if f.dropsWholeGroups(key, n.Partition) {
			return n.Map(into, algebra.Keep)
		}
	case *algebra.Limit:
		if n.Fence {
			return n.Map(into, algebra.Keep)
		}
	case *algebra.Let:
		return &algebra.Let{Definition: n.Definition, Plan: n.Plan, Input: into(n.Input), Value: n.Value}
	case *algebra.Append:
		defer func(before bool) { f.inLargeUnion = before }(f.inLargeUnion)
		f.inLargeUnion = f.rows(n) >= minFilteredRows
		return mapBranches(n, func(b algebra.Branch) algebra.Node { return f.apply(b.Input, renaming(n.Output, b.Columns)(key)) })
	case *algebra.Join:
		return f.intoJoin(*n, key)
	}
	return n
}

// dropsWholeGroups reports whether the list keeps either all or none of the rows that agree on some columns.
func (f *runtimeFilter) dropsWholeGroups(key *algebra.Expr, columns []*algebra.Column) bool {
	return key.Plain().Op == algebra.ColumnRef && slices.Contains(columns, key.Plain().Column) &&
		!f.equality.WithArgs(key, algebra.NewNull(f.listed)).DistinguishesEqualValues()
}

// intoJoin applies the list to the input that has the key, and to a column of the other that must equal it.
func (f *runtimeFilter) intoJoin(n algebra.Join, key *algebra.Expr) algebra.Node {
	inputs, side := [2]*algebra.Node{&n.Left, &n.Right}, 0
	if !columnsOf(n.Left).Covers(key) {
		side = 1
	}
	padded := n.Kind == algebra.FullJoin || side == 1 && n.Kind != algebra.InnerJoin
	if !columnsOf(*inputs[side]).Covers(key) || padded && !isNullFor(key, columnsOf(*inputs[side])) {
		return &n
	}
	keys, _ := joinKeys(&n)
	if f.isPlainJoinInOneSource(&n) {
		keys = nil
	}
	*inputs[side] = f.apply(*inputs[side], key)
	for _, k := range keys {
		// The other input's rows that go can only have matched rows that have gone.
		if other := k.sides[1-side]; !padded && n.Kind != algebra.NotInJoin && k.collator == nil && sameKey(k.sides[side], key) {
			*inputs[1-side] = f.apply(*inputs[1-side], other)
		}
	}
	return &n
}

// isPlainJoinInOneSource reports whether a source will carry a list across a join by itself. Given the list for both inputs, it
// would count it twice, expect one row, and join further tables by scanning them once per row.
func (f *runtimeFilter) isPlainJoinInOneSource(n *algebra.Join) bool {
	return f.hasOneSource(n) && !algebra.ContainsNode(n, func(n algebra.Node) bool {
		_, groups := n.(*algebra.Group)
		_, frames := n.(*algebra.Window)
		return groups || frames
	})
}

// condition returns the Late condition for a scan, if there should be one. rows is the scan with its filter.
func (f *runtimeFilter) condition(scan *algebra.Scan, rows algebra.Node, key *algebra.Expr) []*algebra.Expr {
	key = key.Unwidened()
	if key.Type == value.Varchar || key.Type == value.Name {
		key = asText(key)
	}
	equal := builtin.Exact("=", key.Type, f.listed)
	if equal == nil || !columnsOf(scan).Touches(key) || key.IsVolatile() || !cannotFail(key) ||
		f.rows(rows) < minFilteredRows && !f.inLargeUnion && !f.Eager {
		return nil
	}
	form := algebra.NewCall(equal, key, algebra.NewNull(f.listed))
	form.InputCollation = f.equality.InputCollation
	if !f.takesKeys(scan.Table, form) {
		return nil
	}
	f.applied = true
	return []*algebra.Expr{late(form, f.definition, f.fraction)}
}

// takesKeys reports whether a table can be read by a list of keys, given the equality with one.
func (p *planner) takesKeys(table *algebra.Table, form *algebra.Expr) bool {
	if !p.speaksSQL(table) {
		return table.Stored != nil && stored.Prunes(table, form)
	}
	return !slices.Contains(p.Sealed, table.Source) &&
		(p.Dialects[table.Source].Vet(form) == nil || p.inexactFilters(table.Source, []*algebra.Expr{form}) != nil)
}
