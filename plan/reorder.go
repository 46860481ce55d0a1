package plan

import (
	"math"
	"slices"

	"pgsmj/algebra"
)

// reorder chooses the order of each cluster of inner joins. It is greedy: it always joins the two parts with the smallest
// result, preferring those that a key connects, then those that any condition does.
func (p *planner) reorder(n algebra.Node) algebra.Node {
	if let, is := n.(*algebra.Let); is {
		plan := p.reorder(let.Plan)
		p.spooledRows[let.Definition] = p.rows(plan)
		return &algebra.Let{Definition: let.Definition, Plan: plan, Input: p.reorder(let.Input), Value: let.Value}
	}
	if join, is := n.(*algebra.Join); !is || join.Kind != algebra.InnerJoin {
		return n.Map(p.reorder, algebra.Keep)
	}
	var c cluster
	c.collect(p, n)
	for len(c.parts) > 1 {
		c.joinBest(p)
	}
	return c.parts[0]
}

// cluster is inputs that inner joins connect, and the conditions not yet placed.
type cluster struct {
	parts      []algebra.Node
	conditions []*algebra.Expr
}

func (c *cluster) collect(p *planner, n algebra.Node) {
	if join, is := n.(*algebra.Join); is && join.Kind == algebra.InnerJoin {
		c.collect(p, join.Left)
		c.collect(p, join.Right)
		c.conditions = append(c.conditions, join.Conditions...)
	} else {
		c.parts = append(c.parts, p.reorder(n))
	}
}

// links returns, for each pair of parts, the conditions that read those two and no other. A condition that reads fewer,
// which only a volatile one can, waits for the last join.
func (c *cluster) links() map[[2]int][]*algebra.Expr {
	if len(c.parts) == 2 {
		return map[[2]int][]*algebra.Expr{{0, 1}: c.conditions}
	}
	partOf := map[*algebra.Column]int{}
	for i, part := range c.parts {
		for _, column := range part.Columns() {
			partOf[column] = i
		}
	}
	links := map[[2]int][]*algebra.Expr{}
	for _, e := range c.conditions {
		var parts []int
		for column := range (algebra.ColumnSet{}).With(e) {
			parts = append(parts, partOf[column])
		}
		slices.Sort(parts)
		if parts = slices.Compact(parts); len(parts) == 2 && !e.IsVolatile() {
			links[[2]int(parts)] = append(links[[2]int(parts)], e)
		}
	}
	return links
}

func (c *cluster) joinBest(p *planner) {
	links := c.links()
	var best [2]int
	bestClass, bestRows := math.MaxInt, 0.0
	for j, right := range c.parts {
		for i, left := range c.parts[:j] {
			conditions := links[[2]int{i, j}]
			class := 2
			if slices.ContainsFunc(conditions, isEquality) {
				class = 0
			} else if len(conditions) > 0 {
				class = 1
			}
			if rows := pairs(p.rows(left), p.rows(right), conditions); class < bestClass || class == bestClass && rows < bestRows {
				best, bestClass, bestRows = [2]int{i, j}, class, rows
			}
		}
	}
	placed := links[best]
	c.parts[best[0]] = &algebra.Join{Left: c.parts[best[0]], Right: c.parts[best[1]], Conditions: placed}
	c.parts = slices.Delete(c.parts, best[1], best[1]+1)
	_, c.conditions = split(c.conditions, func(e *algebra.Expr) bool { return slices.Contains(placed, e) })
}
