package plan

import (
	"cmp"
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
	// pinOrder, if set, rules out the choices at run time that would break the order, such as a broadcast. See relyOnOrder.
	pinOrder func()
	window   *algebra.Window // that the rows were sorted for, so that another window may share the sort
	rows     float64

	// For EXPLAIN. A step with no label is not shown.
	label     string
	target    target
	details   []detail
	inputs    []*step
	delegated []eval.Delegation
	forms     []*step // the methods that a join chooses between as it runs, the likelier first; one is shown in its place
}

// relyOnOrder must be called for a step whose order is used above it.
func (s *step) relyOnOrder() {
	if s.pinOrder != nil {
		s.pinOrder()
	}
}

// withForms returns the forms of s, and then s.
func (s *step) withForms() []*step { return append(slices.Clip(s.forms), s) }

// build gives n to its source if it can, and otherwise returns operators for it. The output has those of n's columns that are
// needed, and perhaps others.
func (p *planner) build(n algebra.Node, needed algebra.ColumnSet) *step {
	neededBytes := neededColumnBytes * int64(len(needed))
	p.charge(neededBytes)
	s, why := p.ship(n, needed)
	if s == nil {
		s = because(p.buildHere(n, needed), why)
	}
	p.charge(stepBytes + columnBytes*int64(len(s.columns)) - neededBytes)
	for _, form := range s.withForms() {
		form.rows = p.rows(n)
	}
	s.delegated, p.delegated = append(s.delegated, p.delegated...), nil
	return s
}

func (p *planner) buildHere(n algebra.Node, needed algebra.ColumnSet) *step {
	switch n := n.(type) {
	case *algebra.Scan:
		return p.scan(n, nil, needed)
	case *algebra.Values:
		return p.values(n, needed)
	case *algebra.Filter:
		if scan, is := n.Input.(*algebra.Scan); is {
			return p.scan(scan, n.Conditions, needed)
		}
		return p.filter(p.build(n.Input, needed.With(n.Conditions...)), n.Conditions)
	case *algebra.Project:
		return p.compute(n, needed, p.build)
	case *algebra.Join:
		return p.join(n, needed)
	case *algebra.Group:
		return p.group(n, needed)
	case *algebra.Window:
		return p.window(n, needed)
	case *algebra.Let:
		return p.let(n, needed, p.build)
	case *algebra.Replay:
		return p.replay(n, needed)
	case *algebra.Append:
		return p.union(n, needed)
	case *algebra.Recursion:
		return p.recursion(n)
	case *algebra.Expand:
		return p.expand(n, needed)
	case *algebra.Sort:
		return p.sort(n, needed, 0)
	case *algebra.Limit:
		return p.limit(n, needed)
	}
	panic(failure{pgerr.Bug("no operator for %T", n)})
}

// over returns a step that reads input and, unless the caller changes them, has its columns, streams and order.
func (p *planner) over(input *step, label string, op exec.Operator, details ...detail) *step {
	p.plan.Minimum += int64(input.streams*len(input.columns)*valueBytes) * int64(min(input.rows, value.BatchRows))
	delegated := p.delegated
	p.delegated = nil
	return &step{
		op: op, columns: input.columns, streams: input.streams, order: input.order, pinOrder: input.pinOrder, rows: input.rows,
		label: label, details: details, inputs: []*step{input}, delegated: delegated,
	}
}

// hold records an operator that holds rows, and the least memory that it works in.
func (p *planner) hold(minimum int64) {
	p.reserve(minimum)
	p.plan.Holders++
}

// reserve records the least memory of an operator that accounts for what it takes of that.
func (p *planner) reserve(minimum int64) {
	p.plan.Minimum += minimum
	p.plan.Deferrable += minimum
}

// partitions returns how many partitions an operator over so many rows should have.
func (p *planner) partitions(rows float64) int {
	if p.Eager || rows >= parallelRows {
		return p.Workers
	}
	return 1
}

// validate fails now if evaluating the expressions is sure to, so that EXPLAIN fails too and no source is troubled. It also notes
// what they delegate to sources.
func (p *planner) validate(input []*algebra.Column, exprs ...*algebra.Expr) {
	p.validateConstants(exprs)
	p.charge(exprBytes * int64(len(exprs)))
	p.chargeLists(exprs)
	program, err := eval.Compile(p.Env, input, exprs...)
	check(err)
	p.delegated = append(p.delegated, program.Delegations()...)
}

// validateConstants raises the errors that fold put off. The expressions are now sure to be used, so it also counts them as readers
// of their spools.
func (p *planner) validateConstants(exprs []*algebra.Expr) {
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
		p.validate(nil, without(op.Rows[i], isConst)...)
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
	p.validate(input.columns, conditions...)
	op := &exec.Filter{Input: input.op, Columns: input.columns, Conditions: conditions}
	s := p.over(input, "Filter", op, p.condition("Cond", conditions))
	s.rows = max(1, input.rows*selectivity(conditions...))
	return s
}

// compute builds a Project, and its input with buildInput.
func (p *planner) compute(n *algebra.Project, needed algebra.ColumnSet, buildInput func(algebra.Node, algebra.ColumnSet) *step) *step {
	assignments := neededOf(n.Assignments, needed)
	input := buildInput(n.Input, neededBelow(n, needed))
	return p.project(input, needed.Filter(input.columns), assignments)
}

// project returns a step whose columns are exactly the kept ones of input's, and then the assigned ones.
func (p *planner) project(input *step, kept []*algebra.Column, assignments []algebra.Assignment) *step {
	if len(assignments) == 0 && slices.Equal(kept, input.columns) {
		return input
	}
	exprs := slices.Concat(algebra.Map(kept, p.ref), algebra.Sources(assignments))
	op := &exec.Project{Input: input.op, Columns: input.columns, Exprs: exprs}
	p.define(assignments)
	p.charge(columnBytes * int64(len(kept)))
	p.validate(input.columns, op.Exprs[len(kept):]...)
	s := p.over(input, "", op)
	s.columns = slices.Concat(kept, algebra.Targets(assignments))
	return s
}

// ref is c.Ref, made once, since a column may pass through a thousand steps.
func (p *planner) ref(c *algebra.Column) *algebra.Expr {
	if p.refs[c] == nil {
		p.refs[c] = c.Ref()
	}
	return p.refs[c]
}

// narrow drops the columns that are not needed.
func (p *planner) narrow(input *step, needed algebra.ColumnSet) *step {
	return p.project(input, needed.Filter(input.columns), nil)
}

func (p *planner) define(assignments []algebra.Assignment) {
	for _, a := range assignments {
		p.definitions[a.Column] = a.Expr
	}
}

func (p *planner) expand(n *algebra.Expand, needed algebra.ColumnSet) *step {
	calls := algebra.Sources(n.Calls)
	input := p.build(n.Input, needed.With(calls...))
	kept := needed.Filter(input.columns)
	positions := algebra.Map(kept, func(c *algebra.Column) int { return slices.Index(input.columns, c) })
	op := &exec.Expand{Input: input.op, Columns: input.columns, Calls: calls, Kept: positions}
	p.validateConstants(calls)
	for _, call := range calls {
		generator, err := eval.CompileGenerator(p.Env, input.columns, call)
		check(err)
		p.delegated = append(p.delegated, generator.Delegations()...)
	}
	s := p.over(input, "ProjectSet", op, p.list("Function Call", calls))
	s.columns = slices.Concat(kept, algebra.Targets(n.Calls), []*algebra.Column{cmp.Or(n.Ordinality, newNumber())})
	return s
}

// gather brings all the rows into one stream, in no order.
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
	p.validate(nil, n.Offset, n.Count)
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
		return p.sort(p.firstOfBranches(n, count), needed, count)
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
