package plan

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// The branches of a union are often told apart by a constant, as shards are by _shard. A condition on it then rules branches out,
// and a join that is equal on it is a union of joins:
//
//	(o1 ∪ o2) JOIN (c1 ∪ c2) ON o._shard = c._shard AND o.customer = c.id      (o1 JOIN c1) ∪ (o2 JOIN c2)

// pushIntoBranches returns a union whose branches are filtered by some conditions, without those that have no rows left.
func (p *planner) pushIntoBranches(n *algebra.Append, conditions []*algebra.Expr) algebra.Node {
	union := &algebra.Append{Output: n.Output}
	for _, branch := range n.Branches {
		var own []*algebra.Expr
		if len(conditions) > 0 {
			own = p.settled(algebra.MapExprs(conditions, renaming(n.Output, branch.Columns)), branch.Input)
		}
		input := p.pushDown(branch.Input, own)
		if below, _ := lift(input, false); !isEmpty(below) || p.hasFailedConstant(input) {
			union.Branches = append(union.Branches, algebra.Branch{Input: input, Columns: branch.Columns})
		}
	}
	if len(union.Branches) == 0 {
		return &algebra.Values{Output: n.Output}
	}
	return union
}

// hasFailedConstant reports whether a node's own expressions have an error that PostgreSQL would raise while planning.
func (p *planner) hasFailedConstant(n algebra.Node) bool {
	return slices.ContainsFunc(algebra.Exprs(n), func(e *algebra.Expr) bool {
		return e.Contains(func(part *algebra.Expr) bool { return p.failed[part] != nil })
	})
}

// settled returns conditions with a node's constant columns written in, and with what follows from that computed.
func (p *planner) settled(conditions []*algebra.Expr, n algebra.Node) []*algebra.Expr {
	return conjuncts(algebra.MapExprs(conditions, func(e *algebra.Expr) *algebra.Expr {
		written := e.Replace(func(part *algebra.Expr) *algebra.Expr {
			if part.Op != algebra.ColumnRef {
				return nil
			}
			return constantOf(n, part.Column)
		})
		if written == e {
			return e
		}
		p.ruleOutGeneric() // A parameter may decide which branches are read.
		return p.simplify(written)
	}))
}

// constantOf returns the value that a column has in all of a node's rows, or nil.
func constantOf(n algebra.Node, c *algebra.Column) *algebra.Expr {
	switch n := n.(type) {
	case *algebra.Project:
		at := slices.IndexFunc(n.Assignments, func(a algebra.Assignment) bool { return a.Column == c })
		switch {
		case at < 0:
			return constantOf(n.Input, c)
		case isConst(n.Assignments[at].Expr):
			return n.Assignments[at].Expr
		case n.Assignments[at].Expr.Op == algebra.ColumnRef:
			return constantOf(n.Input, n.Assignments[at].Expr.Column)
		}
	case *algebra.Filter:
		return constantOf(n.Input, c)
	case *algebra.Join:
		if n.Kind == algebra.FullJoin {
			return nil
		}
		if left := constantOf(n.Left, c); left != nil || n.Kind != algebra.InnerJoin {
			return left
		}
		return constantOf(n.Right, c)
	}
	return nil
}

// rulesOutStandIn reports whether a condition names the shards that it wants, and none can be among those that a scan stands in for.
func rulesOutStandIn(scan *algebra.Scan, e *algebra.Expr) bool {
	if e.Op == algebra.Or {
		return all(e.Args, func(arm *algebra.Expr) bool { return rulesOutStandIn(scan, arm) })
	}
	if !isEquality(e) && (e.Op != algebra.In || !e.Func.Equality) || e.InputCollation != nil && e.InputCollation.Nondeterministic {
		return false
	}
	names := e.Args[1:]
	if e.Args[0].Column != scan.Output[0] {
		names = e.Args[:1]
		if e.Op == algebra.In || e.Args[1].Column != scan.Output[0] {
			return false
		}
	}
	return all(names, func(name *algebra.Expr) bool {
		return isConst(name) && !strings.HasPrefix(string(name.Value.Bytes)+"_", scan.Table.Schema+"_")
	})
}

// withinShards moves joins into the branches that they pair, and then dissolves the unions that have one branch left.
func (p *planner) withinShards(root algebra.Node, output []*algebra.Column) algebra.Node {
	changed := false
	var join, dissolve func(algebra.Node) algebra.Node
	join = func(n algebra.Node) algebra.Node {
		p.stopIfCanceled()
		n = n.Map(join, algebra.Keep)
		if pair, is := n.(*algebra.Join); is {
			if joined := joinedInBranches(pair); joined != nil {
				changed = true
				return joined
			}
		}
		return n
	}
	dissolve = func(n algebra.Node) algebra.Node {
		n = n.Map(dissolve, algebra.Keep)
		union, is := n.(*algebra.Append)
		if !is || len(union.Branches) > 1 {
			return n
		}
		changed = true
		return projected(union.Branches[0].Input, algebra.Renames(union.Branches[0].Columns, union.Output)...)
	}
	if !algebra.ContainsNode(root, isUnion) {
		return root
	}
	if rewritten := dissolve(join(root)); changed {
		return p.rewrite(rewritten, output)
	}
	return root
}

func isUnion(n algebra.Node) bool {
	_, is := n.(*algebra.Append)
	return is
}

// joinedInBranches returns a join as a union of joins, or nil. An inner join's left union may be joined to other tables first.
func joinedInBranches(n *algebra.Join) algebra.Node {
	if n.Lateral || n.Kind == algebra.NotInJoin || !all(n.Conditions, canInline) {
		return nil
	}
	right, conditions := n.Right, n.Conditions
	if !n.Kind.ReturnsRight() {
		var lifted []algebra.Assignment
		right, lifted = lift(right, false)
		conditions = algebra.MapExprs(conditions, substitution(lifted))
	}
	second, is := right.(*algebra.Append)
	if !is {
		return nil
	}
	if first, is := n.Left.(*algebra.Append); is {
		return pairBranches(n.Kind, first, second, conditions)
	}
	if n.Kind != algebra.InnerJoin {
		return nil
	}
	for _, first := range innerUnions(n.Left) {
		own, others := split(conditions, algebra.SetOf(slices.Concat(first.Output, second.Output)...).Covers)
		if paired := pairBranches(n.Kind, first, second, own); paired != nil {
			return filtered(replaced(n.Left, first, paired), others...)
		}
	}
	return nil
}

// innerUnions returns the unions among the inputs of a tree of inner joins.
func innerUnions(n algebra.Node) []*algebra.Append {
	switch n := n.(type) {
	case *algebra.Append:
		return []*algebra.Append{n}
	case *algebra.Join:
		if n.Kind == algebra.InnerJoin && !n.Lateral && all(n.Conditions, canInline) {
			return append(innerUnions(n.Left), innerUnions(n.Right)...)
		}
	}
	return nil
}

// pairBranches joins the branches that have the same constant, if a condition allows no other pairs. Otherwise it returns nil.
func pairBranches(kind algebra.JoinKind, left, right *algebra.Append, conditions []*algebra.Expr) algebra.Node {
	for i, e := range conditions {
		if !isEquality(e) || e.Args[0].Type != e.Args[1].Type || e.InputCollation != nil && e.InputCollation.Nondeterministic {
			continue
		}
		for side := range 2 {
			leftTags, rightTags := tagsOf(left, e.Args[side]), tagsOf(right, e.Args[1-side])
			if leftTags != nil && rightTags != nil {
				return pairByTag(&algebra.Join{Kind: kind, Left: left, Right: right, Conditions: slices.Concat(conditions[:i], conditions[i+1:])}, leftTags, rightTags)
			}
		}
	}
	return nil
}

// tag is a constant that tells a branch from the others. Equal values have equal tags.
type tag struct {
	number int64
	text   string
}

// tagsOf returns the position of each of a union's branches by its value of a column. It is nil unless each has a value of its own.
func tagsOf(union *algebra.Append, column *algebra.Expr) map[tag]int {
	at := slices.Index(union.Output, column.Column)
	if column.Op != algebra.ColumnRef || at < 0 || !slices.Contains([]*value.Type{value.Text, value.Int2, value.Int4, value.Int8}, column.Type) {
		return nil
	}
	tags := map[tag]int{}
	for i, branch := range union.Branches {
		constant := constantOf(branch.Input, branch.Columns[at])
		if constant == nil || constant.Value.Null {
			return nil
		}
		if column.Type == value.Text {
			tags[tag{text: string(constant.Value.Bytes)}] = i
		} else {
			tags[tag{number: constant.Value.Int}] = i
		}
	}
	if len(tags) < len(union.Branches) {
		return nil
	}
	return tags
}

// pairByTag is given a join of two unions, without the condition on their tags.
func pairByTag(n *algebra.Join, leftTags, rightTags map[tag]int) algebra.Node {
	left, right := n.Left.(*algebra.Append), n.Right.(*algebra.Append)
	partners, isTaken := map[int]int{}, map[int]bool{}
	for t, i := range leftTags {
		if j, found := rightTags[t]; found {
			partners[i], isTaken[j] = j, true
		}
	}
	union := &algebra.Append{Output: n.Columns()}
	for i, l := range left.Branches {
		j, isPaired := partners[i]
		switch {
		case isPaired:
			r := right.Branches[j]
			rename := renaming(slices.Concat(left.Output, right.Output), slices.Concat(l.Columns, r.Columns))
			join := &algebra.Join{Kind: n.Kind, Left: l.Input, Right: r.Input, Conditions: algebra.MapExprs(n.Conditions, rename)}
			union.Branches = append(union.Branches, algebra.Branch{Input: join, Columns: slices.Concat(l.Columns, r.Columns)[:len(union.Output)]})
		case n.Kind == algebra.AntiJoin:
			union.Branches = append(union.Branches, l)
		case n.Kind == algebra.LeftJoin || n.Kind == algebra.FullJoin:
			input, padding := padded(l.Input, right.Output)
			union.Branches = append(union.Branches, algebra.Branch{Input: input, Columns: slices.Concat(l.Columns, padding)})
		}
	}
	for j, r := range right.Branches {
		if n.Kind == algebra.FullJoin && !isTaken[j] {
			input, padding := padded(r.Input, left.Output)
			union.Branches = append(union.Branches, algebra.Branch{Input: input, Columns: slices.Concat(padding, r.Columns)})
		}
	}
	if len(union.Branches) == 0 {
		return &algebra.Values{Output: union.Output}
	}
	return union
}

// padded returns n with a NULL for each of some columns, and the columns that hold those.
func padded(n algebra.Node, columns []*algebra.Column) (algebra.Node, []*algebra.Column) {
	nulls := algebra.Map(columns, func(c *algebra.Column) algebra.Assignment {
		return assignment(constantFor(c.Ref(), value.Datum{Null: true}))
	})
	return projected(n, nulls...), algebra.Targets(nulls)
}
