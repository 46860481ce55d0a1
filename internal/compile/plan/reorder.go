package plan

import (
	"cmp"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
)

// The order of joins is chosen greedily, for each cluster of inner, semi and anti joins. The cluster's inputs start as separate parts,
// and each pair of parts is a candidate. The candidate of the best rank that has the smallest result becomes one part, until one is
// left. That result's keys cut down the tables joined after it, so small results first is also what moves the least. In
//
//	FROM crm.customers c, billing.invoices i, billing.payments p WHERE i.customer = c.id AND p.invoice = i.id
//
// i with p ranks inOneSource, c with i onKey, and c with p onNothing. So billing joins i and p, and c is joined with the result.
// Each pair is estimated once, so 60 tables take milliseconds.

func (p *planner) reorder(n algebra.Node) algebra.Node {
	if let, is := n.(*algebra.Let); is {
		plan := p.reorder(let.Plan)
		p.spooledRows[let.Definition] = p.rows(plan)
		return &algebra.Let{Definition: let.Definition, Plan: plan, Input: p.reorder(let.Input), Value: let.Value}
	}
	if !isReorderable(n) {
		return n.Map(p.reorder, algebra.Keep)
	}
	c := &cluster{planner: p}
	c.collect(n)
	c.findClasses()
	initial := c.parts
	c.parts = nil
	for _, one := range initial {
		c.add(one)
	}
	for len(c.candidates) > 0 || len(c.parts) > 1 {
		c.join(c.best())
	}
	// What is left is volatile, or reads no table.
	return filtered(c.parts[0].node, algebra.Map(c.conditions, func(e condition) *algebra.Expr { return e.Expr })...)
}

func isReorderable(n algebra.Node) bool {
	join, is := n.(*algebra.Join)
	return is && (join.Kind == algebra.InnerJoin || !join.Kind.ReturnsRight() && !slices.ContainsFunc(join.Conditions, (*algebra.Expr).IsVolatile))
}

// cluster is inputs that joins connect, and what has not been placed yet.
type cluster struct {
	*planner
	parts      []*part
	conditions []condition
	filters    []*algebra.Join // semi and anti joins, without their left inputs
	candidates []candidate
}

// part is an input, or some that have been joined.
type part struct {
	node    algebra.Node
	columns algebra.ColumnSet
	// members has, for each class of columns that must be equal, one of the part's.
	members []member
}

type member struct {
	class *algebra.Expr // the first equality of the class, which identifies it
	expr  *algebra.Expr
}

type condition struct {
	*algebra.Expr
	reads []*algebra.Column
}

// The ranks of a join, best first.
const (
	inOneSource = iota
	onKey
	onCondition
	onNothing
)

// candidate is a join that could be made next. A semi or anti join has no right part.
type candidate struct {
	node        *algebra.Join
	left, right *part
	filter      *algebra.Join
	rank        int
	rows        float64
}

func (c *cluster) collect(n algebra.Node) {
	if !isReorderable(n) {
		n = c.reorder(n)
		c.parts = append(c.parts, &part{node: n, columns: columnsOf(n)})
		return
	}
	join := n.(*algebra.Join)
	c.collect(join.Left)
	if join.Kind != algebra.InnerJoin {
		c.filters = append(c.filters, &algebra.Join{Kind: join.Kind, Right: c.reorder(join.Right), Conditions: join.Conditions})
		return
	}
	c.collect(join.Right)
	for _, e := range join.Conditions {
		c.conditions = append(c.conditions, condition{e, algebra.ReadBy(e).List()})
	}
}

// findClasses replaces chains of equalities by classes, so that with a = b and b = c, a can be joined with c first.
func (c *cluster) findClasses() {
	type class struct{ equalities, exprs []*algebra.Expr }
	var classes []*class
	for _, e := range c.conditions {
		if !isTransitive(e.Expr) {
			continue
		}
		merged := &class{equalities: []*algebra.Expr{e.Expr}, exprs: slices.Clone(e.Args)}
		classes = slices.DeleteFunc(classes, func(other *class) bool {
			added := without(merged.exprs, among(other.exprs))
			if len(added) == len(merged.exprs) || other.equalities[0].InputCollation != e.InputCollation {
				return false
			}
			merged = &class{slices.Concat(other.equalities, merged.equalities), slices.Concat(other.exprs, added)}
			return true
		})
		classes = append(classes, merged)
	}
	for _, k := range classes {
		owners := make([]*part, len(k.exprs))
		for i, e := range k.exprs {
			at := slices.IndexFunc(c.parts, func(p *part) bool { return p.columns.Covers(e) })
			if at < 0 || slices.Contains(owners, c.parts[at]) { // Two in one part would not be compared.
				owners = nil
				break
			}
			owners[i] = c.parts[at]
		}
		for i, owner := range owners {
			owner.members = append(owner.members, member{k.equalities[0], k.exprs[i]})
		}
		if owners != nil {
			c.conditions = slices.DeleteFunc(c.conditions, func(e condition) bool { return slices.Contains(k.equalities, e.Expr) })
		}
	}
}

// isTransitive reports whether e equates two columns, in a way that holds between any of a family of types.
func isTransitive(e *algebra.Expr) bool {
	return isEquality(e) && e.Func.Schema == "" && e.Args[0].Type.Comparable(e.Args[1].Type) &&
		slices.Equal(e.Func.Args, algebra.TypesOf(e.Args)) &&
		all(e.Args, func(arg *algebra.Expr) bool { return arg.Plain().Op == algebra.ColumnRef })
}

// add puts a part in the cluster, with the joins that it makes possible.
func (c *cluster) add(added *part) {
	touching := matching(c.conditions, func(e condition) bool {
		return slices.ContainsFunc(e.reads, func(column *algebra.Column) bool { return added.columns[column] }) && !e.IsVolatile()
	})
	for _, other := range c.parts {
		join := &algebra.Join{Left: other.node, Right: added.node}
		for _, a := range other.members {
			if at := slices.IndexFunc(added.members, func(b member) bool { return b.class == a.class }); at >= 0 {
				equality := a.class.WithArgs(a.expr, added.members[at].expr)
				equality.Func = builtin.Exact("=", algebra.TypesOf(equality.Args)...)
				join.Conditions = append(join.Conditions, equality)
			}
		}
		for _, e := range touching {
			if all(e.reads, func(column *algebra.Column) bool { return added.columns[column] || other.columns[column] }) {
				join.Conditions = append(join.Conditions, e.Expr)
			}
		}
		if len(join.Conditions) > 0 {
			c.propose(candidate{node: join, left: other, right: added})
		}
	}
	for _, filter := range c.filters {
		right := columnsOf(filter.Right)
		if all(algebra.ReadBy(filter.Conditions...).List(), func(c *algebra.Column) bool { return right[c] || added.columns[c] }) {
			join := *filter
			join.Left = added.node
			c.propose(candidate{node: &join, left: added, filter: filter})
		}
	}
	c.parts = append(c.parts, added)
}

func (c *cluster) propose(next candidate) {
	c.charge(candidateBytes)
	join := next.node
	next.rows = c.estimate(join)
	switch {
	case len(join.Conditions) == 0:
		next.rank = onNothing
	case !slices.ContainsFunc(join.Conditions, isEquality):
		next.rank = onCondition
	case c.Pushdown && c.hasOneSource(join.Left) && c.sourceOf(join.Left) == c.sourceOf(join.Right) && join.Kind != algebra.NotInJoin &&
		next.rows <= c.rows(join.Left)+c.rows(join.Right):
		next.rank = inOneSource
	default:
		next.rank = onKey
	}
	c.candidates = append(c.candidates, next)
}

func compareCandidates(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.rows, b.rows))
}

// best returns the join to make next. Most pairs have no condition, so those are not candidates until nothing better is left.
func (c *cluster) best() candidate {
	var options []candidate
	if len(c.candidates) > 0 {
		options = append(options, slices.MinFunc(c.candidates, compareCandidates))
	}
	if len(c.parts) > 1 && (len(options) == 0 || options[0].rank == onNothing) {
		options = append(options, c.smallestProduct())
	}
	return slices.MinFunc(options, compareCandidates)
}

// smallestProduct returns the join of the two smallest parts, on no condition.
func (c *cluster) smallestProduct() candidate {
	bySize := slices.SortedStableFunc(slices.Values(c.parts), func(a, b *part) int { return cmp.Compare(c.rows(a.node), c.rows(b.node)) })
	pair := matching(c.parts, func(p *part) bool { return p == bySize[0] || p == bySize[1] })
	join := &algebra.Join{Left: pair[0].node, Right: pair[1].node}
	return candidate{node: join, left: pair[0], right: pair[1], rank: onNothing, rows: c.estimate(join)}
}

func (c *cluster) join(best candidate) {
	before := len(c.candidates)
	gone := func(p *part) bool { return p != nil && (p == best.left || p == best.right) }
	c.parts = slices.DeleteFunc(c.parts, gone)
	c.candidates = slices.DeleteFunc(c.candidates, func(other candidate) bool {
		return gone(other.left) || gone(other.right) || best.filter != nil && other.filter == best.filter
	})
	c.charge(candidateBytes * int64(len(c.candidates)-before))
	c.filters = slices.DeleteFunc(c.filters, func(filter *algebra.Join) bool { return filter == best.filter })
	c.conditions = slices.DeleteFunc(c.conditions, func(e condition) bool { return slices.Contains(best.node.Conditions, e.Expr) })
	joined := &part{node: best.node, columns: columnsOf(best.node), members: best.left.members}
	if best.right != nil {
		more := without(best.right.members, func(b member) bool {
			return slices.ContainsFunc(joined.members, func(a member) bool { return a.class == b.class })
		})
		joined.members = slices.Concat(joined.members, more)
	}
	c.add(joined)
}
