package plan

import (
	"cmp"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Guesses for what the statistics do not say. The fractions are PostgreSQL's.
const (
	unknownDistinct    = 200
	rangeSelectivity   = 1.0 / 3
	patternSelectivity = 0.05
	otherSelectivity   = 0.5
	unknownRows        = 100 // in a working table
	setRows            = 100 // from a set-returning function
	unknownWidth       = 32
)

// rows estimates how many rows a node returns. Estimates steer plans, and never decide an answer.
func (p *planner) rows(n algebra.Node) float64 {
	estimate, known := p.estimates[n]
	if !known {
		estimate = min(max(1, p.estimate(n)), 1e18)
		p.estimates[n] = estimate
	}
	return estimate
}

func (p *planner) estimate(n algebra.Node) float64 {
	p.stopIfCanceled()
	switch n := n.(type) {
	case *algebra.Scan:
		if said := p.scanEstimates[n]; said.rows > 0 && len(said.conditions) == 0 {
			return said.rows
		}
		return max(n.Table.Rows, p.scanEstimates[n].rows)
	case *algebra.Values:
		return float64(len(n.Rows))
	case *algebra.Replay:
		return cmp.Or(p.spooledRows[n.Definition], unknownRows)
	case *algebra.Expand:
		return p.rows(n.Input) * rowsPerCall(n)
	case *algebra.Append, *algebra.Recursion:
		var total float64
		for _, input := range n.Inputs() {
			total += p.rows(input)
		}
		return total
	case *algebra.Filter:
		scan, _ := n.Input.(*algebra.Scan)
		said := p.scanEstimates[scan]
		asked, others := split(n.Conditions, among(said.conditions))
		if said.rows > 0 && len(asked) > 0 {
			return said.rows * selectivity(others...)
		}
		return p.rows(n.Input) * selectivity(n.Conditions...)
	case *algebra.Join:
		left, right := p.rows(n.Left), p.rows(n.Right)
		pairs := pairs(left, right, n.Conditions)
		if len(n.Conditions) > 1 && len(band(p.inequalities(n, n.Conditions))) == 2 { // A band is narrow, or it would not be written.
			pairs = min(pairs, max(left, right))
		}
		switch n.Kind {
		case algebra.InnerJoin:
			return pairs
		case algebra.LeftJoin:
			return max(pairs, left)
		case algebra.FullJoin:
			return max(pairs, left, right)
		case algebra.SemiJoin:
			return min(pairs, left)
		}
		return left * otherSelectivity
	case *algebra.Group:
		groups := 1.0
		for _, key := range n.Keys {
			groups *= distinct(key.Expr, unknownDistinct)
		}
		return min(groups, p.rows(n.Input))
	case *algebra.Limit:
		if n.Count.Op == algebra.Const && !n.Count.Value.Null {
			return min(float64(n.Count.Value.Int), p.rows(n.Input))
		}
	}
	return p.rows(n.Inputs()[0])
}

// rowsPerCall estimates how many rows an Expand makes of one. That is known for a long VALUES list, whose columns are constant arrays.
func rowsPerCall(n *algebra.Expand) float64 {
	for _, a := range n.Calls {
		if call := a.Expr; call.Op == algebra.Call && call.Func.NativeName() == "unnest" && call.Args[0].ArrayLength() >= algebra.LongList {
			return float64(call.Args[0].ArrayLength())
		}
	}
	return setRows
}

// pairs estimates an inner join's size. The columns of a composite key are seldom independent, so together they are taken
// to have no more values than the smaller of their tables has rows, or than one of them has alone.
func pairs(left, right float64, conditions []*algebra.Expr) float64 {
	keys, others := split(conditions, func(e *algebra.Expr) bool { return isEquality(e) || e.Op == algebra.Same })
	product, largest, ceiling := 1.0, 1.0, 0.0
	for _, key := range keys {
		values := max(distinct(key.Args[0], min(left, right)), distinct(key.Args[1], min(left, right)))
		product, largest = product*values, max(largest, values)
		ceiling = max(ceiling, min(tableRows(key.Args[0], max(left, right)), tableRows(key.Args[1], max(left, right))))
	}
	return left * right / min(product, max(largest, ceiling)) * selectivity(others...)
}

// tableRows returns the rows in the table that e is a column of.
func tableRows(e *algebra.Expr, otherwise float64) float64 {
	if c := attributeOf(e); c != nil {
		return c.Table.Rows
	}
	return otherwise
}

// attributeOf returns the column of a table that e is, or a cast of, or nil.
func attributeOf(e *algebra.Expr) *algebra.Column {
	for e.Op == algebra.Relabel || e.Op == algebra.Call && e.Func.Cast {
		e = e.Args[0]
	}
	if e.Op != algebra.ColumnRef || e.Column.Attribute == nil {
		return nil
	}
	return e.Column
}

// distinct estimates how many values e has.
func distinct(e *algebra.Expr, otherwise float64) float64 {
	switch c := attributeOf(e); {
	case e.Op == algebra.Const || e.Op == algebra.Param:
		return 1
	case c != nil && c.Attribute.Distinct > 0:
		return max(1, c.Attribute.Distinct)
	case c != nil && len(c.Table.PrimaryKey) == 1 && c.Table.PrimaryKey[0] == c.Attribute && c.Table.KeyHolds():
		return max(1, c.Table.Rows)
	case e.Type == value.Bool:
		return 2
	}
	return otherwise
}

// selectivity estimates the fraction of rows for which all the conditions hold.
func selectivity(conditions ...*algebra.Expr) float64 {
	fraction := 1.0
	for _, e := range conditions {
		fraction *= selectivityOf(e)
	}
	return fraction
}

func selectivityOf(e *algebra.Expr) float64 {
	switch e.Op {
	case algebra.Late:
		return e.Value.Float
	case algebra.And:
		return selectivity(e.Args...)
	case algebra.Or:
		return 1 - selectivity(algebra.MapExprs(e.Args, not)...)
	case algebra.Not:
		return 1 - selectivityOf(e.Args[0])
	case algebra.IsNull:
		if c := attributeOf(e.Args[0]); c != nil {
			return max(c.Attribute.NullFraction, 1.0/unknownDistinct)
		}
	case algebra.In:
		return min(1, float64(len(e.Args)-1)/distinct(e.Args[0], unknownDistinct))
	case algebra.AnyOf:
		if e.IsLongList() && e.Func.Equality {
			return min(1, float64(e.Args[1].ArrayLength())/distinct(e.Args[0], unknownDistinct))
		}
	case algebra.Call, algebra.Same:
		switch e.Func.Name {
		case "=":
			return 1 / max(distinct(e.Args[0], unknownDistinct), distinct(e.Args[1], unknownDistinct))
		case "<>", "!~~", "!~~*":
			return 1 - patternSelectivity
		case "<", "<=", ">", ">=":
			return rangeSelectivity
		case "~~", "~~*", "~", "~*":
			return patternSelectivity
		}
	}
	return otherSelectivity
}

// width estimates the bytes in a row of the columns.
func width(columns []*algebra.Column) (bytes int) {
	for _, c := range columns {
		switch {
		case c.Attribute != nil && c.Attribute.Width > 0:
			bytes += c.Attribute.Width
		case c.Type.Size > 0:
			bytes += int(c.Type.Size)
		default:
			bytes += unknownWidth
		}
	}
	return bytes
}

// tinyRows is the most that an input may have for a nested loop to beat any other join.
const tinyRows = 16

// isTiny reports whether a plan is sure to have very few rows.
func isTiny(n algebra.Node) bool {
	switch n := n.(type) {
	case *algebra.Values:
		return len(n.Rows) <= tinyRows
	case *algebra.Group:
		return len(n.Keys) == 0 || isTiny(n.Input)
	case *algebra.Limit:
		return isConst(n.Count) && !n.Count.Value.Null && n.Count.Value.Int <= tinyRows || isTiny(n.Input)
	case *algebra.Project, *algebra.Filter, *algebra.Sort:
		return isTiny(n.Inputs()[0])
	}
	return false
}

// mayBeEndless reports whether a plan has a recursive query that only a limit may stop, so that it must not be read to its end.
func (p *planner) mayBeEndless(n algebra.Node) bool {
	return p.hasLimit && algebra.ContainsNode(n, func(n algebra.Node) bool {
		_, is := n.(*algebra.Recursion)
		return is
	})
}
