package plan

import (
	"slices"
	"strconv"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// maxTopN is the largest limit that a heap is kept for. Beyond it the sorter is faster.
const maxTopN = 100_000

// sort builds an ORDER BY. limit, if not 0, is how many rows will be used.
func (p *planner) sort(n *algebra.Sort, needed algebra.ColumnSet, limit int64) *step {
	n = p.rankSort(n)
	needed = withKeyColumns(needed, n.Keys)
	// Under a limit, it costs less to keep the best rows of any order.
	if limit == 0 && len(n.Keys) > 0 && isJoinOrder(p.sortKey(n.Keys[:1], nil)[0]) {
		p.wantOrder(n.Input, n.Keys[0].Column)
	}
	input := p.narrow(p.build(n.Input, needed), needed)
	op := &sorter.Sort{Key: p.sortKey(n.Keys, input.columns), Partitions: 1}
	details := []detail{p.sortKeys(n.Keys)}
	if p.isInOrder(input, op.Key) {
		input.relyOnOrder()
		if input.streams == 1 {
			return input
		}
		p.plan.Minimum += int64(input.streams) * sorter.FeedMinimum
		s := p.over(input, "Gather Merge", &sorter.Gather{Input: input.op, Types: algebra.Types(input.columns), Key: op.Key}, details...)
		s.streams, s.order = 1, nil
		return s
	}
	if limit > 0 && limit <= maxTopN {
		op.Best = int(limit)
		details = append(details, note("Top-N", strconv.FormatInt(limit, 10)))
		p.hold(int64(input.streams) * sorter.TopNMinimum)
	}
	return p.sorted(input, op, details...)
}

func withKeyColumns(needed algebra.ColumnSet, keys []algebra.SortKey) algebra.ColumnSet {
	return needed.With(algebra.Map(algebra.KeyColumns(keys), (*algebra.Column).Ref)...)
}

// sortKey returns the key that puts rows of the given columns in an order.
func (p *planner) sortKey(order []algebra.SortKey, row []*algebra.Column) value.Key {
	return algebra.Map(order, func(key algebra.SortKey) value.KeyField {
		field := value.KeyField{Column: slices.Index(row, key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst}
		return p.ordered(field, key.Column.Type, key.Column.Collation)
	})
}

// equalityKey returns a key that only brings together the rows which agree on some of their columns.
func equalityKey(columns, row []*algebra.Column) value.Key {
	return algebra.Map(columns, func(c *algebra.Column) value.KeyField {
		return value.KeyField{Column: slices.Index(row, c), Collator: equalityCollator(c.Type, c.Collation)}
	})
}

// isInOrder reports whether each of a step's streams is sorted by a key already.
func (p *planner) isInOrder(s *step, key value.Key) bool {
	for i, field := range key {
		if i >= len(s.order) || s.order[i].hashed || !isJoinOrder(field) ||
			!p.follows(s.order[i], s.columns[field.Column].Ref(), nil) {
			return false
		}
	}
	return true
}

// isJoinOrder reports whether a field's order is one that a merge join can have.
func isJoinOrder(field value.KeyField) bool {
	return !field.Descending && !field.NullsFirst && field.Collator == nil
}

// sorted returns the step for a sort of input. op needs only its Key and Partitions.
func (p *planner) sorted(input *step, op *sorter.Sort, details ...detail) *step {
	op.Input, op.Types = input.op, algebra.Types(input.columns)
	p.hold(sorter.Config{Writers: input.streams, Partitions: op.Partitions}.Minimum())
	return p.sortStep(input, op, op.Partitions, details...)
}

// sortedByHash returns the step for a sort of input by a hashed key.
func (p *planner) sortedByHash(input *step, key value.Key, partitions int, keys detail) *step {
	op := &sorter.HashSort{
		Input: input.op, Types: algebra.Types(input.columns), Key: key, Partitions: partitions, Bytes: input.rows * float64(1+width(input.columns)),
	}
	p.hold(op.Minimum(input.streams))
	return p.sortStep(input, op, partitions, keys, note("Sort Order", "hash"))
}

func (p *planner) sortStep(input *step, op exec.Operator, partitions int, details ...detail) *step {
	s := p.over(input, "Sort", op, append(details, parallelism("Partitions", partitions)...)...)
	s.streams, s.order, s.pinOrder = partitions, nil, nil
	return s
}

// ordered completes a key field so that it puts values of a type in their true order under a collation.
func (p *planner) ordered(field value.KeyField, t *value.Type, collation *collate.Collation) value.KeyField {
	collator, err := t.OrderCollator(collation, p.Env.DefaultCollation)
	check(err)
	field.Type, field.Collator = t, collator
	return field
}

// equalityCollator returns the collator for a key that only has to bring equal values together.
func equalityCollator(t *value.Type, collation *collate.Collation) *collate.Collator {
	collator, err := t.EqualityCollator(collation)
	check(err)
	return collator
}
