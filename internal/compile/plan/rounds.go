package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A large join under a small LIMIT is made a few rows at a time: one table drives it, and each round's keys go to the others'
// sources. With ORDER BY, the driver is a table that has an index on the first key, and is read in that order. For
//
//	SELECT … FROM customers c JOIN invoices i ON i.customer = c.id ORDER BY c.id LIMIT 10
//
// the first round reads 64 customers by id, fetches their invoices and sorts the pairs. Another follows only if that gave too few.

const (
	// Rounds are used if the limit should be reached within roundsFraction of the driver, and that has at least roundsRows.
	roundsFraction = 0.02
	roundsRows     = 10_000
	minFirstRound  = 64
)

// inRounds returns a step for a consumer of the first rows of n, or nil if the usual plan is better.
func (p *planner) inRounds(n algebra.Node, needed algebra.ColumnSet, count int64) *step {
	joins, order := n, []algebra.SortKey(nil)
	if sort, is := n.(*algebra.Sort); is {
		joins, order = sort.Input, sort.Keys
	}
	if !p.Pushdown || len(p.Sealed) > 0 || count == 0 || p.repeating || p.sourceOf(n) != noSingleSource || !isRepeatable(joins) ||
		!p.Eager && float64(count) > roundsFraction*p.rows(joins) {
		return nil
	}
	var driver algebra.Node
	var leading []algebra.SortKey
	for _, candidate := range drivers(joins) {
		key, usable := p.leadingKey(joins, order, candidate)
		if usable && (p.Eager || p.rows(candidate) >= roundsRows) &&
			(driver == nil || p.rows(candidate) < p.rows(driver)) {
			driver, leading = candidate, key
		}
	}
	if driver == nil || driver == joins {
		return nil
	}
	op := &exec.Rounds{Definition: &algebra.Definition{Name: "Round"}}
	op.First = int(min(max(minFirstRound, 2*float64(count)*p.rows(driver)/p.rows(joins)), p.rows(driver)))
	if p.Eager {
		op.First = 1
	}
	spool := new(spoolLayout)
	for _, key := range leading {
		op.Together = value.Key{{Column: spool.position(key.Column)}}
	}
	body := p.roundBody(n, driver, op, spool, needed, count)

	if leading != nil {
		driver = &algebra.Sort{Input: driver, Keys: leading}
	}
	query, err := p.query(p.sourceOf(driver), driver, algebra.SetOf(spool.columns...))
	check(err) // leadingKey has tried it.
	query.FirstRows = leading != nil
	input := p.remote(query)
	query.Streams, input.streams = 1, 1
	input = p.project(input, spool.columns, nil)
	op.Driver, op.Body = input.op, body.op
	p.hold(exec.BufferMinimum(1))
	s := p.over(body, "Join in Rounds", op)
	s.inputs, s.order = []*step{input, body}, nil
	return s
}

// roundBody builds n with one round's rows in the driver's place.
func (p *planner) roundBody(n, driver algebra.Node, op *exec.Rounds, spool *spoolLayout, needed algebra.ColumnSet, count int64) *step {
	p.spooledRows[op.Definition] = float64(op.First)
	n = p.reorder(replaced(n, driver, replayOf(op.Definition, driver)))
	p.repeating = true
	defer func() { p.repeating = false }()
	return p.withSpool(op.Definition, spool, func() *step { return p.gather(p.firstRows(n, needed, count)) })
}

// isRepeatable reports whether a plan only joins tables on keys, and gives the same rows each time.
func isRepeatable(n algebra.Node) bool {
	switch n := n.(type) {
	case *algebra.Scan:
		return n.Sample == nil
	case *algebra.Join:
		if !slices.ContainsFunc(n.Conditions, isEquality) {
			return false
		}
	case *algebra.Filter, *algebra.Project:
	default:
		return false
	}
	return all(n.Inputs(), isRepeatable) && !algebra.CallsVolatile(n)
}

// drivers returns the scans, with their filters, each of whose rows yields its own part of a plan's.
func drivers(n algebra.Node) []algebra.Node {
	join, is := n.(*algebra.Join)
	switch {
	case isScan(n) || isFilteredScan(n):
		return []algebra.Node{n}
	case is && join.Kind == algebra.FullJoin:
		return nil
	case is && join.Kind == algebra.InnerJoin:
		return slices.Concat(drivers(join.Left), drivers(join.Right))
	}
	return drivers(n.Inputs()[0])
}

// leadingKey returns the order in which a driver must be read, and whether its source can do that quickly.
func (p *planner) leadingKey(joins algebra.Node, order []algebra.SortKey, driver algebra.Node) (leading []algebra.SortKey, usable bool) {
	if !p.hasOneSource(driver) {
		return nil, false
	}
	ordered := driver
	if len(order) > 0 {
		key := order[0]
		for project, is := joins.(*algebra.Project); is; project, is = project.Input.(*algebra.Project) {
			if e := substitution(project.Assignments)(key.Column.Ref()); e.Op == algebra.ColumnRef {
				key.Column = e.Column
			}
		}
		c := key.Column
		if !columnsOf(driver)[c] || c.EqualValuesMayDiffer() {
			return nil, false
		}
		rowsPerKey := p.rows(driver) / distinct(c.Ref(), unknownDistinct) // A round takes all the rows of a key.
		if !p.Eager && (!isIndexOrder(key) || rowsPerKey > roundsRows) {
			return nil, false
		}
		leading = []algebra.SortKey{key}
		ordered = &algebra.Sort{Input: driver, Keys: leading}
	}
	p.validatePlan(driver, nil)
	return leading, p.canRun(ordered, nil)
}

// isIndexOrder reports whether an index of the key's table returns rows in the key's order.
func isIndexOrder(key algebra.SortKey) bool {
	c := key.Column
	return c.Table.IndexOn(c.Attribute) && key.NullsFirst == key.Descending && (c.Collation == nil || c.Collation.Spec == c.Attribute.RemoteCollation)
}
