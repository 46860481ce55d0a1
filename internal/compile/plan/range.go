package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/join"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// A join with inequalities between its inputs is a range join. In
//
//	sales s JOIN campaigns c ON s.at >= c.starts AND (c.ends IS NULL OR s.at < c.ends)
//
// the sales are streamed in the order of at, and the campaigns buffered in the order of starts. The first condition is the lower
// bound and the second the upper, in which a NULL comes after everything.

// maxPairsPerRow is how many pairs a join's equalities may leave for each input row, before its inequalities are worth two sorts.
const maxPairsPerRow = 8

// maxInequalities is how many are weighed as bounds, each against all the others.
const maxInequalities = 32

// inequality says that an expression of one input comes before one of the other.
type inequality struct {
	sides     [2]*algebra.Expr
	earlier   int // the side that has the lesser value
	strict    bool
	open      [2]bool // a NULL on that side passes
	collator  *collate.Collator
	condition *algebra.Expr
}

// inequalities returns those of the conditions that a range join can be bounded by.
func (p *planner) inequalities(n *algebra.Join, conditions []*algebra.Expr) (found []inequality) {
	if all(conditions, isEquality) {
		return nil
	}
	left, right := columnsOf(n.Left), columnsOf(n.Right)
	for _, condition := range conditions {
		e, passes := withoutNullTest(condition)
		if !isInequality(e) || !isSafeEarly(e) {
			continue
		}
		a, b := toCommonTimeType(e.Args[0], e.Args[1])
		q := inequality{
			sides: [2]*algebra.Expr{a, b}, earlier: int(value.Truth(e.Func.Name[0] == '>')), strict: len(e.Func.Name) == 1,
			open: [2]bool{isNullWith(e.Args[0], passes), isNullWith(e.Args[1], passes)}, condition: condition,
		}
		if isWithin(right, a) {
			q.sides, q.open, q.earlier = [2]*algebra.Expr{b, a}, [2]bool{q.open[1], q.open[0]}, 1-q.earlier
		}
		if !isWithin(left, q.sides[0]) || !isWithin(right, q.sides[1]) || !a.Type.Comparable(b.Type) || passes != nil && q.open[0] == q.open[1] {
			continue
		}
		q.sides = [2]*algebra.Expr{behindGuards(q.sides[0], left, n.Conditions), behindGuards(q.sides[1], right, n.Conditions)}
		var err error
		q.collator, err = a.Type.OrderCollator(e.InputCollation, p.Env.DefaultCollation)
		if err == nil && !a.Type.Holds((*value.Type).IsRecord) {
			found = append(found, q)
		}
		if len(found) == maxInequalities {
			break
		}
	}
	return found
}

func isInequality(e *algebra.Expr) bool {
	return e.Op == algebra.Call && len(e.Args) == 2 && slices.Contains([]string{"<", "<=", ">", ">="}, e.Func.NativeName())
}

func isWithin(side algebra.ColumnSet, e *algebra.Expr) bool { return side.Covers(e) && side.Touches(e) }

// withoutNullTest takes x IS NULL OR e apart. Any other condition is returned as it is.
func withoutNullTest(condition *algebra.Expr) (e, x *algebra.Expr) {
	if condition.Op == algebra.Or && len(condition.Args) == 2 {
		for i, arm := range condition.Args {
			if arm.Op == algebra.IsNull {
				return condition.Args[1-i], arm.Args[0]
			}
		}
	}
	return condition, nil
}

// isNullWith reports whether e is NULL exactly where x is.
func isNullWith(e, x *algebra.Expr) bool {
	for x != nil && !e.Equal(x) && (e.Op == algebra.Relabel || isWidening(e)) {
		e = e.Args[0]
	}
	return x != nil && e.Equal(x)
}

// band returns the inequalities to bound a join by: two that face each other, best if they share an expression, or else one.
func band(all []inequality) []inequality {
	best := all[:min(1, len(all))]
	for _, a := range all {
		for _, b := range all {
			switch {
			case a.earlier != 0 || b.earlier != 1:
			case sameKey(a.sides[0], b.sides[0]) || sameKey(a.sides[1], b.sides[1]):
				return []inequality{a, b}
			case len(best) == 1:
				best = []inequality{a, b}
			}
		}
	}
	return best
}

// wantsRange reports whether the join's bounds would spare it many pairs.
func (j *joinBuilder) wantsRange(n *algebra.Join) bool {
	isUnmeasured := func(key joinKey) bool { return distinct(key.sides[0], 0)+distinct(key.sides[1], 0) == 0 }
	switch left, right := j.rows(n.Left), j.rows(n.Right); {
	case len(j.bounds) == 0 || j.kind == algebra.NotInJoin || j.mayBeEndless(n):
		return false
	case len(j.keys) == 0: // One row, as an aggregate gives, is compared with the others sooner than they are sorted.
		return j.Eager || !isTiny(n.Left) && !isTiny(n.Right)
	case len(j.bounds) == 1:
		return false
	default:
		equalities := algebra.Map(j.keys, func(key joinKey) *algebra.Expr { return key.condition })
		return j.Eager || all(j.keys, isUnmeasured) || pairs(left, right, equalities) > maxPairsPerRow*(left+right)
	}
}

// streamedOfRange returns the input to stream: one whose rows are kept, or else the one that has points, or else the larger.
func (j *joinBuilder) streamedOfRange() int {
	if j.kind != algebra.InnerJoin {
		return 0
	}
	for side := range 2 {
		if len(j.bounds) == 2 && sameKey(j.bounds[0].sides[side], j.bounds[1].sides[side]) {
			return side
		}
	}
	return 1 - j.buffered
}

func (j *joinBuilder) rangeJoin() *step {
	// The keys of each input are the equalities, and then the bounds.
	var columns [2][]int
	var equalities [2]value.Key
	for side := range 2 {
		exprs := append(j.keyExprs(side), algebra.Map(j.bounds, func(q inequality) *algebra.Expr { return q.sides[side] })...)
		columns[side] = j.withColumns(side, exprs)
		for i, key := range j.keys {
			equalities[side] = append(equalities[side], value.KeyField{Column: columns[side][i], Collator: key.collator})
		}
	}
	j.bloom = false
	streamed := j.streamedOfRange()
	op := &join.Range{StreamedFirst: j.collect(equalities[j.buffered]) != nil && j.buffered == streamed}
	j.buffered = 1 - streamed

	bound := func() join.Bound {
		b := join.Bound{Streamed: slices.Clip(equalities[streamed]), Buffered: slices.Clip(equalities[j.buffered])}
		for i, key := range j.keys {
			if !key.nullSafe {
				b.StreamedNotNull, b.BufferedNotNull = append(b.StreamedNotNull, columns[streamed][i]), append(b.BufferedNotNull, columns[j.buffered][i])
			}
		}
		return b
	}
	op.Lower, op.Upper = bound(), bound()
	for i, q := range j.bounds {
		// A lone bound is always the lower, if need be of the descending order.
		field := value.KeyField{Descending: len(j.bounds) == 1 && q.earlier == streamed, Collator: q.collator}
		b, earlier := &op.Lower, j.buffered
		if q.earlier == streamed && !field.Descending {
			b, earlier = &op.Upper, streamed
		}
		// Where one side's NULL passes, it passes against a NULL too, and the two have equal keys.
		isOpen := q.open[0] || q.open[1]
		field.NullsFirst = q.open[earlier]
		b.Strict = q.strict && (!isOpen || j.rejectsNull(q))
		add := func(side int, key *value.Key, notNull *[]int) {
			field.Column, field.Type = columns[side][len(j.keys)+i], q.sides[side].Type
			*key = append(*key, field)
			if !isOpen {
				*notNull = append(*notNull, field.Column)
			}
		}
		add(streamed, &b.Streamed, &b.StreamedNotNull)
		add(j.buffered, &b.Buffered, &b.BufferedNotNull)
	}
	return j.rangeStep(op)
}

// rejectsNull reports whether the join's other bound rules out a NULL on the side of q that is not open.
func (j *joinBuilder) rejectsNull(q inequality) bool {
	side := int(value.Truth(q.open[0]))
	return slices.ContainsFunc(j.bounds, func(other inequality) bool {
		return !other.open[0] && !other.open[1] && other.sides[side].Equal(q.sides[side])
	})
}

// rangeStep sorts the inputs for a range join whose bounds are settled.
func (j *joinBuilder) rangeStep(op *join.Range) *step {
	streamed := 1 - j.buffered
	var sorts [2]*sorter.Sort
	sorts[j.buffered] = &sorter.Sort{Key: op.Lower.Buffered, Partitions: 1}
	sorts[streamed] = &sorter.Sort{Key: op.Upper.Streamed, Partitions: 1}
	if len(j.bounds) == 1 {
		sorts[streamed].Key = op.Lower.Streamed
	}
	if rows := j.inputs[streamed].rows; j.kind != algebra.FullJoin && (j.Eager || rows > j.inputs[j.buffered].rows) {
		sorts[streamed].Partitions = j.partitions(rows) // Each of them reads the whole buffer.
	}
	for side, sort := range sorts {
		input := j.inputs[side]
		keys := algebra.Map(sort.Key, func(field value.KeyField) algebra.SortKey {
			return algebra.SortKey{Column: input.columns[field.Column], Descending: field.Descending, NullsFirst: field.NullsFirst}
		})
		j.inputs[side] = j.sorted(input, sort, j.sortKeys(keys))
	}
	bounds := slices.Concat(
		algebra.Map(j.keys, func(key joinKey) *algebra.Expr { return key.condition }),
		algebra.Map(j.bounds, func(q inequality) *algebra.Expr { return q.condition }))
	op.Spec = j.spec()
	j.residual = without(j.residual, among(bounds))
	j.hold(exec.BufferMinimum(j.inputs[streamed].streams))
	return j.step("Range Join", op, &op.Spec, j.condition("Range Cond", bounds))
}
