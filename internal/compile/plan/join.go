package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/join"
	"pgsmj/internal/base/algebra"
)

// joinKinds says for each kind what EXPLAIN calls it, and which of the left and the right rows are output on their own.
var joinKinds = map[algebra.JoinKind]struct {
	name string
	keep [2]join.Keep
}{
	algebra.InnerJoin: {"Inner", [2]join.Keep{}},
	algebra.LeftJoin:  {"Left", [2]join.Keep{join.KeepUnmatched}},
	algebra.FullJoin:  {"Full", [2]join.Keep{join.KeepUnmatched, join.KeepUnmatched}},
	algebra.SemiJoin:  {"Semi", [2]join.Keep{join.KeepMatched}},
	algebra.AntiJoin:  {"Anti", [2]join.Keep{join.KeepUnmatched}},
	algebra.NotInJoin: {"Null-Aware Anti", [2]join.Keep{join.KeepUnmatched}},
}

// joinBuilder is a join being built. Its arrays hold the left input, then the right.
type joinBuilder struct {
	*planner
	kind     algebra.JoinKind
	keys     []joinKey
	bounds   []inequality // that a range join would have
	residual []*algebra.Expr
	inputs   [2]*step
	buffered int                // which input should be the smaller, and is read first; the other is streamed
	ranges   *rangePartitioning // that both inputs are to be divided by; nil for a hash
	hashed   bool               // whether both inputs are in the order of their keys' hash
	// counts and sizes are the inputs' estimated rows and bytes, which are certain for a whole table.
	counts  [2]float64
	sizes   [2]float64
	certain [2]bool
	// The runtime filters that the buffered input is to collect for the streamed one: lists of keys, and a Bloom filter.
	keyLists []keyList
	bloom    bool
	// output is the columns that are needed above the join, and carried those that it must be given.
	output, carried algebra.ColumnSet
}

func (p *planner) join(n *algebra.Join, needed algebra.ColumnSet) *step {
	j := &joinBuilder{planner: p, kind: n.Kind, output: needed}
	j.keys, j.residual = joinKeys(n)
	if n.Kind == algebra.NotInJoin && len(j.keys) == 0 {
		j.kind, j.residual = algebra.AntiJoin, algebra.MapExprs(j.residual, isNotFalse)
	}
	j.bounds = band(p.inequalities(n, j.residual))
	isRange := j.wantsRange(n)
	if isRange {
		j.residual = n.Conditions
	}
	j.carried = needed.With(j.residual...)
	needed = needed.With(n.Conditions...)
	inputs := n.Inputs()
	for side, input := range inputs {
		j.counts[side] = p.rows(input)
		j.sizes[side] = j.counts[side] * float64(1+width(needed.Filter(input.Columns())))
		j.certain[side] = isScan(input)
	}
	if j.sizes[1] <= j.sizes[0] {
		j.buffered = 1
	}
	if len(j.keys) == 0 && p.mayBeEndless(inputs[j.buffered]) && !p.mayBeEndless(inputs[1-j.buffered]) {
		j.buffered = 1 - j.buffered
	}
	j.inputs[j.buffered] = p.build(inputs[j.buffered], needed)
	streamed := inputs[1-j.buffered]
	if len(j.keys) > 0 && !j.keepsOrder(j.buffered) {
		streamed = j.addRuntimeFilters(streamed)
	}
	j.inputs[1-j.buffered] = p.build(streamed, needed)
	switch {
	case isRange:
		return j.rangeJoin()
	case len(j.keys) == 0:
		return j.loop()
	}
	return j.merge()
}

func (j *joinBuilder) spec() join.Spec {
	side := func(i int) join.Side {
		return join.Side{Input: j.inputs[i].op, Columns: j.inputs[i].columns, Keep: joinKinds[j.kind].keep[i]}
	}
	available := slices.Concat(j.inputs[0].columns, j.inputs[1].columns)
	j.validate(available, j.residual...)
	return join.Spec{
		Streamed: side(1 - j.buffered), Buffered: side(j.buffered),
		Pairs: j.kind.ReturnsRight(), Residual: j.residual, Output: j.output.Filter(available),
	}
}

func (j *joinBuilder) step(label string, op exec.Operator, spec *join.Spec, conditions ...detail) *step {
	details := append([]detail{note("Join Type", joinKinds[j.kind].name)}, conditions...)
	if len(j.residual) > 0 {
		details = append(details, j.condition("Join Filter", j.residual))
	}
	details = append(details, note("Buffered Input", [2]string{"first", "second"}[j.buffered]))
	s := j.over(j.inputs[1-j.buffered], label, op, details...)
	s.columns, s.order, s.inputs = spec.Output, nil, slices.Clone(j.inputs[:])
	return s
}

func (j *joinBuilder) loop() *step {
	for side, input := range j.inputs {
		j.inputs[side] = j.narrow(input, j.carried)
		if side == j.buffered || joinKinds[j.kind].keep[j.buffered] != join.KeepNone {
			j.inputs[side] = j.gather(j.inputs[side])
		}
	}
	op := &join.Loop{Spec: j.spec()}
	j.hold(exec.BufferMinimum(j.inputs[1-j.buffered].streams))
	return j.step("Nested Loop", op, &op.Spec)
}

// withColumns cuts an input down to what the join needs, with a column for each expression, and returns where those are.
func (j *joinBuilder) withColumns(side int, exprs []*algebra.Expr) []int {
	columns, kept := make([]*algebra.Column, len(exprs)), j.carried.With()
	var computed []algebra.Assignment
	for i, e := range exprs {
		if e.Op == algebra.Relabel && e.Args[0].Op == algebra.ColumnRef && e.Type.Comparable(e.Args[0].Type) {
			e = e.Args[0]
		}
		if e.Op == algebra.ColumnRef {
			columns[i] = e.Column
			kept[e.Column] = true
		} else {
			computed = append(computed, assignment(e))
			columns[i] = computed[len(computed)-1].Column
		}
	}
	input := j.project(j.inputs[side], kept.Filter(j.inputs[side].columns), computed)
	j.inputs[side] = input
	return algebra.Map(columns, func(c *algebra.Column) int { return slices.Index(input.columns, c) })
}
