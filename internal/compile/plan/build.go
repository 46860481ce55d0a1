package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

const (
	// parallelRows is the size from which partitions repay the goroutines and memory that they take.
	parallelRows = 50_000
	// valueBytes is roughly what a value takes in a batch, and each operator has a batch per stream.
	valueBytes = 8
)

// step is an operator, and what the planner knows about it.
type step struct {
	op      exec.Operator
	columns []*algebra.Column
	streams int
	order   ordering
	// committed, if set, must be called by a step that relies on the order.
	committed func()
	window    *algebra.Window // that the step computes
	rows      float64

	// For EXPLAIN. A step with no label is not shown.
	label     string
	target    target
	details   []detail
	inputs    []*step
	delegated []eval.Delegation
	forms     []*step // that it may take when it runs, the likelier first; they are shown in its place
}

func (s *step) commit() {
	if s.committed != nil {
		s.committed()
	}
}

func (s *step) annotate(d detail) {
	for _, form := range append(slices.Clip(s.forms), s) {
		form.details = append(slices.Clip(form.details), d)
	}
}

// build returns the operators for n. Their output has those of n's columns that are needed, and perhaps others.
func (p *planner) build(n algebra.Node, needed algebra.ColumnSet) *step {
	return p.shipOr(n, needed, func() *step { return p.buildHere(n, needed) })
}

// shipOr gives n to its source if it can, and otherwise builds it here.
func (p *planner) shipOr(n algebra.Node, needed algebra.ColumnSet, here func() *step) *step {
	s, why := p.ship(n, needed)
	if s == nil {
		s = because(here(), why)
	}
	for _, form := range append(slices.Clip(s.forms), s) {
		form.rows = p.rows(n)
	}
	s.delegated, p.delegated = append(s.delegated, p.delegated...), nil
	return s
}

func (p *planner) buildHere(n algebra.Node, needed algebra.ColumnSet) *step {
	var s *step
	switch n := n.(type) {
	case *algebra.Scan:
		s = p.scan(n, nil, needed)
	case *algebra.Values:
		s = p.values(n, needed)
	case *algebra.Filter:
		if scan, is := n.Input.(*algebra.Scan); is {
			s = p.scan(scan, n.Conditions, needed)
		} else {
			s = p.filter(p.build(n.Input, needed.With(n.Conditions...)), n.Conditions)
		}
	case *algebra.Project:
		s = p.compute(n, needed, p.build)
	case *algebra.Join:
		s = p.join(n, needed)
	case *algebra.Group:
		s = p.group(n, needed)
	case *algebra.Window:
		s = p.window(n, needed)
	case *algebra.Let:
		s = p.let(n, needed, p.build)
	case *algebra.Replay:
		s = p.replay(n, needed)
	case *algebra.Append:
		s = p.union(n, needed)
	case *algebra.Recursion:
		s = p.recursion(n)
	case *algebra.Expand:
		s = p.expand(n, needed)
	case *algebra.Sort:
		s = p.sort(n, needed, 0)
	case *algebra.Limit:
		s = p.limit(n, needed)
	default:
		check(pgerr.Bug("no operator for %T", n))
	}
	return s
}

// over returns a step that reads input and, unless the caller changes them, has its columns, streams and order.
func (p *planner) over(input *step, label string, op exec.Operator, details ...detail) *step {
	p.plan.Minimum += int64(input.streams*len(input.columns)*valueBytes) * int64(min(input.rows, value.BatchRows))
	delegated := p.delegated
	p.delegated = nil
	return &step{
		op: op, columns: input.columns, streams: input.streams, order: input.order, committed: input.committed, rows: input.rows,
		label: label, details: details, inputs: []*step{input}, delegated: delegated,
	}
}

// hold records an operator that holds rows, and the least memory that it works in.
func (p *planner) hold(minimum int64) {
	p.plan.Minimum += minimum
	p.plan.Holders++
}

// partitions returns how many partitions an operator over so many rows should have.
func (p *planner) partitions(rows float64) int {
	if p.Eager || rows >= parallelRows {
		return p.Workers
	}
	return 1
}

// vet fails now if evaluating the expressions is sure to, so that EXPLAIN says so too and no source is troubled.
func (p *planner) vet(input []*algebra.Column, exprs ...*algebra.Expr) {
	p.vetConstants(exprs)
	program, err := eval.Compile(p.Env, input, exprs...)
	check(err)
	p.delegated = append(p.delegated, program.Delegations()...)
}

func (p *planner) vetConstants(exprs []*algebra.Expr) {
	for _, e := range exprs {
		e.Walk(func(e *algebra.Expr) {
			check(p.failed[e])
			if e.Op == algebra.Spooled {
				p.spools[e.Definition].readers++
			}
		})
	}
}

func (p *planner) values(n *algebra.Values, needed algebra.ColumnSet) *step {
	columns := needed.Filter(n.Output)
	op := &exec.Values{Types: algebra.Types(columns), Rows: make([][]*algebra.Expr, len(n.Rows))}
	for i, row := range n.Rows {
		for at, e := range row {
			if needed[n.Output[at]] {
				op.Rows[i] = append(op.Rows[i], e)
			}
		}
		_, computed := split(op.Rows[i], func(e *algebra.Expr) bool { return e.Op == algebra.Const })
		p.vet(nil, computed...)
	}
	s := &step{op: op, columns: columns, streams: 1, label: "Result"}
	if len(n.Rows) == 0 {
		s.details = []detail{note("One-Time Filter", "false")}
	} else if len(n.Output) > 0 {
		s.label, s.target = "Values Scan", target{`"*VALUES*"`, exec.Facts{exec.Text("Alias", "*VALUES*")}}
	}
	return s
}

func (p *planner) filter(input *step, conditions []*algebra.Expr) *step {
	if len(conditions) == 0 {
		return input
	}
	p.vet(input.columns, conditions...)
	op := &exec.Filter{Input: input.op, Columns: input.columns, Conditions: conditions}
	s := p.over(input, "Filter", op, p.condition("Cond", conditions))
	s.rows = max(1, input.rows*selectivity(conditions...))
	return s
}

// compute builds a Project, and its input with buildInput.
func (p *planner) compute(n *algebra.Project, needed algebra.ColumnSet, buildInput func(algebra.Node, algebra.ColumnSet) *step) *step {
	assignments := neededOf(n.Assignments, needed)
	input := buildInput(n.Input, needed.With(algebra.Sources(assignments)...))
	return p.project(input, needed.Filter(input.columns), assignments)
}

// project returns a step whose columns are exactly the kept ones of input's, and then the assigned ones.
func (p *planner) project(input *step, kept []*algebra.Column, assignments []algebra.Assignment) *step {
	if len(assignments) == 0 && slices.Equal(kept, input.columns) {
		return input
	}
	op := &exec.Project{Input: input.op, Columns: input.columns}
	for _, c := range kept {
		op.Exprs = append(op.Exprs, c.Ref())
	}
	for _, a := range assignments {
		op.Exprs, p.definitions[a.Column] = append(op.Exprs, a.Expr), a.Expr
	}
	p.vet(input.columns, op.Exprs...)
	s := p.over(input, "", op)
	s.columns = slices.Concat(kept, algebra.Targets(assignments))
	return s
}

// withColumns returns a step that has input's needed columns and one for each expression, and where those are.
func (p *planner) withColumns(input *step, needed algebra.ColumnSet, exprs []*algebra.Expr) (*step, []int) {
	columns, kept := make([]*algebra.Column, len(exprs)), needed.With()
	var computed []algebra.Assignment
	for i, e := range exprs {
		if e.Op == algebra.Relabel && e.Args[0].Op == algebra.ColumnRef && e.Type.Comparable(e.Args[0].Type) {
			e = e.Args[0]
		}
		if e.Op == algebra.ColumnRef {
			columns[i], kept[e.Column] = e.Column, true
		} else {
			computed = append(computed, assignment(e))
			columns[i] = computed[len(computed)-1].Column
		}
	}
	s := p.project(input, kept.Filter(input.columns), computed)
	positions := make([]int, len(exprs))
	for i, c := range columns {
		positions[i] = slices.Index(s.columns, c)
	}
	return s, positions
}

func (p *planner) gather(input *step) *step {
	if input.streams == 1 {
		return input
	}
	s := p.over(input, "Gather", &exec.Gather{Input: input.op})
	s.streams, s.order = 1, nil
	return s
}

func (p *planner) limit(n *algebra.Limit, needed algebra.ColumnSet) *step {
	if n.Fence {
		return p.build(n.Input, needed)
	}
	p.vet(nil, n.Offset, n.Count)
	var last int64
	if n.Count.Op == algebra.Const && !n.Count.Value.Null && n.Offset.Op == algebra.Const {
		if n.Count.Value.Int == 0 {
			return p.values(&algebra.Values{Output: n.Columns()}, needed)
		}
		last = max(0, n.Offset.Value.Int+n.Count.Value.Int) // An overflow is no limit.
	}
	input := p.gather(p.firstRows(n.Input, needed, last))
	return p.over(input, "Limit", &exec.Limit{Input: input.op, Types: algebra.Types(input.columns), Offset: n.Offset, Count: n.Count})
}

// firstRows is build for a consumer that reads only so many rows, or all if that is 0.
func (p *planner) firstRows(n algebra.Node, needed algebra.ColumnSet, count int64) *step {
	if s := p.inRounds(n, needed, count); s != nil {
		return s
	}
	if s := p.shipFirstRows(n, needed, count); s != nil {
		return s
	}
	buildInput := func(n algebra.Node, needed algebra.ColumnSet) *step { return p.firstRows(n, needed, count) }
	switch n := n.(type) {
	case *algebra.Sort:
		return p.sort(n, needed, count)
	case *algebra.Project:
		return p.compute(n, needed, buildInput)
	case *algebra.Let:
		return p.let(n, needed, buildInput)
	case *algebra.Append:
		if count > 0 {
			return p.build(n.Map(func(branch algebra.Node) algebra.Node { return firstRowsOf(branch, count) }, algebra.Keep), needed)
		}
	}
	return p.build(n, needed)
}
