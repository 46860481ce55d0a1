package plan

import (
	"cmp"
	"maps"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// This file rewrites a correlated subquery to give its rows for all the outer rows at once. The domain is those outer rows: their
// numbers, and the columns that the subquery reads. It is moved down through the subquery's nodes, and each node is changed to keep
// the numbers apart. So, for the domain D,
//
//	SELECT max(pay) FROM emp WHERE dept = d.id
//
// becomes a join of D with emp, a filter on dept = D.id, and a group by D's number. decorrelate.go joins that back to the outer rows.

// outerRows is a spooled input, whose rows a subquery depends on.
type outerRows struct {
	definition *algebra.Definition
	plan       algebra.Node
}

func spool(n algebra.Node) outerRows { return outerRows{&algebra.Definition{Name: "Outer Rows"}, n} }

func (o outerRows) replay(from, output []*algebra.Column) *algebra.Replay {
	return &algebra.Replay{Definition: o.definition, From: from, Output: output, Position: newNumber()}
}

func newNumber() *algebra.Column { return algebra.NewColumn("outer_row", algebra.NewNull(value.Int8)) }

// join joins the outer rows with a subquery's rows for them.
func (o outerRows) join(kind algebra.JoinKind, right dependent, conditions ...*algebra.Expr) algebra.Node {
	columns := o.plan.Columns()
	left := o.replay(columns, columns)
	conditions = slices.Concat([]*algebra.Expr{sameNumber(left.Position, right.number)}, conditions)
	return &algebra.Let{Definition: o.definition, Plan: o.plan, Input: &algebra.Join{Kind: kind, Left: left, Right: right.node, Conditions: conditions}}
}

func sameNumber(a, b *algebra.Column) *algebra.Expr { return builtin.Call("=", a.Ref(), b.Ref()) }

// domain is the outer rows that a subquery is wanted for.
type domain struct {
	outerRows
	columns []*algebra.Column // those of the outer rows that the subquery reads
	set     algebra.ColumnSet
	guards  []*algebra.Expr
	// widened has the columns that the working tables of recursive CTEs have gained.
	widened map[*algebra.Definition][]*algebra.Column
}

func (o outerRows) domain(read algebra.ColumnSet, guards []*algebra.Expr) *domain {
	columns := read.Filter(o.plan.Columns())
	return &domain{outerRows: o, columns: columns, set: algebra.SetOf(columns...), guards: guards, widened: map[*algebra.Definition][]*algebra.Column{}}
}

// dependent is a plan's rows for all the outer rows at once. Each has its outer row's number, and a copy of the domain's
// columns.
type dependent struct {
	node   algebra.Node
	number *algebra.Column
	copies []*algebra.Column
}

// tags returns the columns that the rows have gained: the number, and then the copies.
func (t dependent) tags() []*algebra.Column { return append([]*algebra.Column{t.number}, t.copies...) }

func tagged(node algebra.Node, tags []*algebra.Column) dependent {
	return dependent{node, tags[0], tags[1:]}
}

func (t dependent) with(node algebra.Node) dependent { return dependent{node, t.number, t.copies} }

// local returns a function that makes an expression read t's copies of the outer columns.
func (d *domain) local(t dependent) func(*algebra.Expr) *algebra.Expr {
	return renaming(d.columns, t.copies)
}

// rows returns the domain itself.
func (d *domain) rows() dependent {
	others := without(algebra.ReadBy(d.guards...).Filter(d.plan.Columns()), func(c *algebra.Column) bool { return d.set[c] })
	from := slices.Concat(d.columns, others)
	replay := d.replay(from, algebra.Copies(from))
	guards := algebra.MapExprs(d.guards, renaming(from, replay.Output))
	return dependent{filtered(replay, guards...), replay.Position, replay.Output[:len(d.columns)]}
}

// affects reports whether a plan may have other rows for each outer row.
func (d *domain) affects(n algebra.Node) bool {
	return d.set.Feeds(n) || d.readsWidened(n) || changesWhenRerun(n)
}

func (d *domain) readsWidened(n algebra.Node) bool {
	return len(d.widened) > 0 && algebra.ContainsNode(n, func(n algebra.Node) bool {
		replay, is := n.(*algebra.Replay)
		return is && d.widened[replay.Definition] != nil
	})
}

// push returns n's rows for every outer row. It moves the domain down through n until it meets parts that do not depend on
// it, and joins those with it. The conditions that read outer columns then become the conditions of those joins.
func (d *domain) push(n algebra.Node) dependent {
	if !d.affects(n) {
		t := d.rows()
		return t.with(&algebra.Join{Left: t.node, Right: n})
	}
	switch n := n.(type) {
	case *algebra.Scan:
		check(pgerr.Unsupported("a TABLESAMPLE that depends on an outer row"))
	case *algebra.Values:
		t := d.rows()
		return t.with(computedRows(t.node, n, d.local(t)))
	case *algebra.Join:
		return d.pushJoin(*n)
	case *algebra.Filter:
		return d.pushFilter(n)
	case *algebra.Group:
		return d.pushGroup(n)
	case *algebra.Limit:
		if !n.Fence {
			return d.pushLimit(n)
		}
	case *algebra.Append:
		union := new(algebra.Append)
		var tags []*algebra.Column
		for _, branch := range n.Branches {
			var pushed algebra.Branch
			pushed, tags = d.pushBranch(branch)
			union.Branches = append(union.Branches, pushed)
		}
		tags = algebra.Copies(tags)
		union.Output = slices.Concat(n.Output, tags)
		return tagged(union, tags)
	case *algebra.Recursion:
		return d.pushRecursion(*n)
	case *algebra.Replay:
		from := d.widened[n.Definition]
		tags := algebra.Copies(from)
		return tagged(&algebra.Replay{Definition: n.Definition, From: slices.Concat(n.From, from), Output: slices.Concat(n.Output, tags)}, tags)
	case *algebra.Let:
		return d.pushLet(*n)
	}
	t := d.push(n.Inputs()[0])
	n = withInput(n, t.node, d.local(t))
	if window, is := n.(*algebra.Window); is {
		window.Partition = append([]*algebra.Column{t.number}, window.Partition...)
	}
	return t.with(n)
}

// pushLet spools a correlated plan's rows for all the outer rows. withInvocations has seen that each reader picks its own.
func (d *domain) pushLet(n algebra.Let) dependent {
	if d.readsWidened(n.Plan) {
		check(pgerr.Unsupported("a shared WITH query that reads the working table of a correlated recursive one"))
	}
	if d.set.Feeds(n.Plan) {
		n.Plan = d.push(n.Plan).node
	}
	t := d.push(n.Input)
	n.Input = t.node
	return t.with(&n)
}

// pushFilter keeps a division or a parsing of text behind the conditions on outer columns that were written before it. It
// would otherwise sink to its table, and fail on rows that no outer row asks for.
func (d *domain) pushFilter(n *algebra.Filter) dependent {
	t := d.push(n.Input)
	conditions := algebra.MapExprs(n.Conditions, d.local(t))
	for i, e := range n.Conditions {
		mayFail := e.Contains(func(e *algebra.Expr) bool {
			return e.Op == algebra.ConvertIO || e.Op == algebra.Call && (e.Func.Name == "/" || e.Func.Name == "%")
		})
		if mayFail && !d.set.Touches(e) && slices.ContainsFunc(n.Conditions[:i], d.set.Touches) {
			conditions[i] = algebra.NewPredicate(algebra.Case, isNull(t.number.Ref()), algebra.NewBool(false), conditions[i])
		}
	}
	return t.with(filtered(t.node, conditions...))
}

// computedRows returns the rows of a VALUES list for each row of input, which its expressions may read.
func computedRows(input algebra.Node, n *algebra.Values, rewrite func(*algebra.Expr) *algebra.Expr) algebra.Node {
	index := algebra.NewColumn("row", algebra.NewNull(value.Int8))
	series := builtin.Call("generate_series", bigint(1), bigint(int64(len(n.Rows))))
	project := &algebra.Project{Input: &algebra.Expand{Input: input, Calls: []algebra.Assignment{{Column: index, Expr: series}}}}
	for at, c := range n.Output {
		choice := algebra.NewExpr(algebra.Case, c.Type)
		for i, row := range n.Rows {
			choice.Args = append(choice.Args, builtin.Call("=", index.Ref(), bigint(int64(i+1))), rewrite(row[at]))
		}
		choice.Args = append(choice.Args, algebra.NewNull(c.Type))
		choice.Collation = c.Collation
		project.Assignments = append(project.Assignments, algebra.Assignment{Column: c, Expr: choice})
	}
	return project
}

func (d *domain) pushJoin(join algebra.Join) dependent {
	var t dependent
	switch inRight := d.affects(join.Right); {
	case join.Lateral:
		t = d.push(join.Left)
		join.Left, join.Right = t.node, algebra.MapPlan(join.Right, d.local(t))
		if d.readsWidened(join.Right) {
			check(pgerr.Unsupported("a LATERAL reference beside the working table of a correlated recursive query"))
		}
	case !inRight && join.Kind != algebra.FullJoin:
		if join.Kind == algebra.NotInJoin && d.set.Touches(join.Conditions[0]) {
			join = withoutNotIn(join) // The list's side of the test may be what depends on the outer row.
		}
		t = d.push(join.Left)
		join.Left = t.node
	case join.Kind == algebra.InnerJoin && !d.affects(join.Left):
		t = d.push(join.Right)
		join.Right = t.node
	default:
		join = withoutNotIn(join)
		t = d.push(join.Left)
		right := d.push(join.Right)
		join.Left, join.Right = t.node, right.node
		join.Conditions = append([]*algebra.Expr{sameNumber(t.number, right.number)}, join.Conditions...)
		if join.Kind == algebra.FullJoin {
			join.Conditions = algebra.MapExprs(join.Conditions, d.local(t))
			either := &algebra.Project{Input: &join}
			for i, c := range t.tags() {
				e := algebra.NewExpr(algebra.Coalesce, c.Type, c.Ref(), right.tags()[i].Ref())
				e.Collation, e.Typmod = c.Collation, c.Typmod
				either.Assignments = append(either.Assignments, algebra.Assignment{Column: c.Copy(), Expr: e})
			}
			return tagged(either, algebra.Targets(either.Assignments))
		}
	}
	join.Conditions = algebra.MapExprs(join.Conditions, d.local(t))
	return t.with(&join)
}

func (d *domain) pushGroup(n *algebra.Group) dependent {
	t := d.pushInput(n)
	group := withInput(n, t.node, d.local(t)).(*algebra.Group)
	number := assignment(t.number.Ref())
	group.Keys = append([]algebra.Assignment{number}, group.Keys...)
	if len(n.Keys) > 0 {
		copies := algebra.Copies(t.copies)
		group.Carried = append(group.Carried, algebra.Renames(t.copies, copies)...)
		return dependent{group, number.Column, copies}
	}
	// With no keys there is a row even for an outer row that found no input, in which counts are 0 and all else is NULL.
	var counts []algebra.Assignment
	for i, a := range group.Aggregates {
		if a.Expr.Func.NativeName() == "count" {
			group.Aggregates[i].Column = a.Column.Copy()
			orZero := algebra.NewExpr(algebra.Coalesce, value.Int8, group.Aggregates[i].Column.Ref(), bigint(0))
			counts = append(counts, algebra.Assignment{Column: a.Column, Expr: orZero})
		}
	}
	all := d.rows()
	conditions := []*algebra.Expr{sameNumber(all.number, number.Column)}
	return all.with(projected(&algebra.Join{Kind: algebra.LeftJoin, Left: all.node, Right: group, Conditions: conditions}, counts...))
}

// pushLimit numbers each outer row's rows, and keeps those in range.
func (d *domain) pushLimit(n *algebra.Limit) dependent {
	input, order := withoutSort(n.Input)
	t, _ := d.withProbe(input, order, rowsWanted(n), func(input algebra.Node) dependent { return d.pushFirst(n, input, order) })
	return t
}

// pushFirst is pushLimit, given the limit's input apart from its order.
func (d *domain) pushFirst(n *algebra.Limit, input algebra.Node, order []algebra.SortKey) dependent {
	if count := rowsWanted(n); count > 0 {
		cut := d.nearest(input, order, count)
		if cut != nil && count == 1 && n.Count.Value.Int == 1 {
			return d.push(cut)
		}
		input = cmp.Or(cut, input)
	}
	t := d.push(input)
	position := assignment(algebra.NewRanking(builtin.Exact("row_number")))
	window := &algebra.Window{Input: t.node, Partition: []*algebra.Column{t.number}, Order: order, Functions: []algebra.Assignment{position}}

	zero := bigint(0)
	place := builtin.Call("-", position.Column.Ref(), algebra.NewExpr(algebra.Coalesce, value.Int8, n.Offset, zero))
	conditions := []*algebra.Expr{builtin.Call(">", place, zero), isNotFalse(builtin.Call("<=", place, n.Count))}
	return t.with(filtered(window, algebra.MapExprs(conditions, d.local(t))...))
}

// withoutSort takes from the top of a plan the sort that gives it its order.
func withoutSort(n algebra.Node) (algebra.Node, []algebra.SortKey) {
	var order []algebra.SortKey
	switch n := n.(type) {
	case *algebra.Sort:
		return n.Input, n.Keys
	case *algebra.Project, *algebra.Filter:
		unsorted := n.Map(func(input algebra.Node) algebra.Node {
			input, order = withoutSort(input)
			return input
		}, algebra.Keep)
		return unsorted, order
	}
	return n, nil
}

func (d *domain) pushBranch(branch algebra.Branch) (algebra.Branch, []*algebra.Column) {
	t := d.push(branch.Input)
	return algebra.Branch{Input: t.node, Columns: slices.Concat(branch.Columns, t.tags())}, t.tags()
}

// pushRecursion runs all the outer rows' recursions together, with each row carrying its tags through the working table.
func (d *domain) pushRecursion(n algebra.Recursion) dependent {
	var tags []*algebra.Column
	n.Anchor, tags = d.pushBranch(n.Anchor)
	tags = algebra.Copies(tags)
	inner := *d
	inner.widened = maps.Clone(d.widened)
	inner.widened[n.Working] = tags
	n.Step, _ = inner.pushBranch(n.Step)
	n.Output = slices.Concat(n.Output, tags)
	return tagged(&n, tags)
}
