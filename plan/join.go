package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/exec"
	"pgsmj/exec/join"
	"pgsmj/exec/sorter"
	"pgsmj/value"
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

// joining is a join being built. Its arrays hold the left input, then the right.
type joining struct {
	*planner
	kind     algebra.JoinKind
	keys     []joinKey
	residual []*algebra.Expr
	inputs   [2]*step
	buffered int
	// output is the columns that are needed above the join, and carried those that it must be given.
	output, carried algebra.ColumnSet
}

func (p *planner) join(n *algebra.Join, needed algebra.ColumnSet) *step {
	j := &joining{planner: p, kind: n.Kind, output: needed}
	if j.keys, j.residual = joinKeys(n); n.Kind == algebra.NotInJoin && len(j.keys) == 0 {
		j.kind, j.residual = algebra.AntiJoin, algebra.MapExprs(j.residual, isNotFalse)
	}
	j.carried = needed.With(j.residual...)
	var size [2]float64
	for side, input := range n.Inputs() {
		j.inputs[side] = p.build(input, needed.With(n.Conditions...))
		size[side] = j.inputs[side].rows * float64(1+width(j.inputs[side].columns))
	}
	if size[1] <= size[0] {
		j.buffered = 1
	}
	if len(j.keys) == 0 {
		return j.loop()
	}
	return j.merge()
}

func (j *joining) spec() join.Spec {
	side := func(i int) join.Side {
		return join.Side{Input: j.inputs[i].op, Columns: j.inputs[i].columns, Keep: joinKinds[j.kind].keep[i]}
	}
	available := slices.Concat(j.inputs[0].columns, j.inputs[1].columns)
	j.vet(available, j.residual...)
	return join.Spec{
		Streamed: side(1 - j.buffered), Buffered: side(j.buffered),
		Pairs: j.kind.ReturnsRight(), Residual: j.residual, Output: j.output.Filter(available),
	}
}

func (j *joining) step(label string, op exec.Operator, spec *join.Spec, conditions ...detail) *step {
	details := append([]detail{note("Join Type", joinKinds[j.kind].name)}, conditions...)
	if len(j.residual) > 0 {
		details = append(details, j.condition("Join Filter", j.residual))
	}
	details = append(details, note("Buffered Input", [2]string{"first", "second"}[j.buffered]))
	s := j.over(j.inputs[1-j.buffered], label, op, details...)
	s.columns, s.order, s.inputs = spec.Output, nil, j.inputs[:]
	return s
}

func (j *joining) loop() *step {
	for side, input := range j.inputs {
		j.inputs[side] = j.project(input, j.carried.Filter(input.columns), nil)
		if side == j.buffered || joinKinds[j.kind].keep[j.buffered] != join.KeepNone {
			j.inputs[side] = j.gather(j.inputs[side])
		}
	}
	op := &join.Loop{Spec: j.spec()}
	j.hold(exec.BufferMinimum(j.inputs[1-j.buffered].streams))
	return j.step("Nested Loop", op, &op.Spec)
}

func (j *joining) merge() *step {
	partitions := j.partitions(j.inputs[0].rows + j.inputs[1].rows)
	// An input that is in order already sets the sequence of the keys and the partitions; of two, the larger.
	for _, side := range []int{j.buffered, 1 - j.buffered} {
		if arranged := j.inputs[side].order.arrange(j.keys, side); arranged != nil {
			j.keys, partitions = arranged, j.inputs[side].streams
		}
	}
	var fields [2]value.Key
	var census *join.Census
	for side := range j.inputs {
		if fields[side] = j.withKeys(side); j.kind == algebra.NotInJoin && side == 1 {
			census = &join.Census{Input: j.inputs[side].op, Column: fields[side][0].Column}
			j.inputs[side] = j.over(j.inputs[side], "", census)
			j.inputs[side].order = nil
		}
		j.sortByKeys(side, fields[side], partitions)
	}
	subject := j.inputs[0].columns[fields[0][0].Column]
	if census != nil {
		j.output = j.output.With(subject.Ref())
	}

	op := &join.Merge{Spec: j.spec(), StreamedKey: fields[1-j.buffered], BufferedKey: fields[j.buffered]}
	conditions := make([]*algebra.Expr, len(j.keys))
	for i, key := range j.keys {
		op.NullSafe, conditions[i] = append(op.NullSafe, key.nullSafe), key.condition
	}
	j.plan.Minimum += int64(partitions) * exec.BufferMinimum(1)
	s := j.step("Sort Merge Join", op, &op.Spec, j.condition("Merge Cond", conditions))
	s.order = joinedOrder(j.kind, j.keys, j.inputs[0].order, j.inputs[1].order)
	if census != nil {
		s.op = &join.NotIn{Join: op, Types: algebra.Types(s.columns), Key: slices.Index(s.columns, subject), Census: census}
	}
	return s
}

func (j *joining) keyExprs(side int) []*algebra.Expr {
	exprs := make([]*algebra.Expr, len(j.keys))
	for i, key := range j.keys {
		exprs[i] = key.sides[side]
	}
	return exprs
}

// withKeys cuts an input down to what the join needs, with a column for each key.
func (j *joining) withKeys(side int) value.Key {
	var positions []int
	j.inputs[side], positions = j.withColumns(j.inputs[side], j.carried, j.keyExprs(side))
	fields := make(value.Key, len(positions))
	for i, position := range positions {
		fields[i] = value.KeyField{Column: position, Collator: j.keys[i].collator}
	}
	return fields
}

func (j *joining) sortByKeys(side int, fields value.Key, partitions int) {
	input := j.inputs[side]
	if input.streams == partitions && input.order.serves(j.keys, side) {
		return
	}
	input = j.sorted(input, &sorter.Sort{Key: fields, Partitions: partitions}, j.list("Sort Key", j.keyExprs(side)))
	for _, key := range j.keys {
		input.order = append(input.order, orderKey{exprs: []*algebra.Expr{key.sides[side]}, collator: key.collator})
	}
	j.inputs[side] = input
}
