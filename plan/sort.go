package plan

import (
	"slices"
	"strconv"

	"pgsmj/algebra"
	"pgsmj/exec/sorter"
	"pgsmj/pgerr"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// maxTopN is the largest limit that a heap is kept for. Beyond it the sorter is faster.
const maxTopN = 100_000

// sort builds an ORDER BY. limit, if not 0, is how many rows will be used.
func (p *planner) sort(n *algebra.Sort, needed algebra.ColumnSet, limit int64) *step {
	needed = needed.With()
	for _, key := range n.Keys {
		needed[key.Column] = true
	}
	input := p.build(n.Input, needed)
	input = p.project(input, needed.Filter(input.columns), nil)
	op := &sorter.Sort{Partitions: 1}
	for _, key := range n.Keys {
		op.Key = append(op.Key, value.KeyField{
			Column: slices.Index(input.columns, key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst,
			Collator: orderCollator(key.Column.Collation),
		})
	}
	details := []detail{p.sortKeys(n.Keys)}
	if limit > 0 && limit <= maxTopN {
		op.Best, details = int(limit), append(details, note("Top-N", strconv.FormatInt(limit, 10)))
		p.hold(int64(input.streams) * sorter.TopNMinimum)
	}
	return p.sorted(input, op, details...)
}

// sorted completes a sort of input.
func (p *planner) sorted(input *step, op *sorter.Sort, details ...detail) *step {
	op.Input, op.Types = input.op, algebra.Types(input.columns)
	p.hold(sorter.Config{Writers: input.streams, Partitions: op.Partitions}.Minimum())
	s := p.over(input, "Sort", op, append(details, parallelism("Partitions", op.Partitions)...)...)
	s.streams, s.order = op.Partitions, nil
	return s
}

// orderCollator returns what orders text under a collation, or nil if its bytes do.
func orderCollator(collation *collate.Collation) *collate.Collator {
	if collation == nil {
		return nil
	}
	collator, err := collation.Collator()
	if check(err); collator.Bytewise() {
		return nil
	}
	return collator
}

// equalityCollator is orderCollator for a key that only has to bring equal values together. Any order does that, so bytes
// serve wherever equal text has equal bytes.
func equalityCollator(t *value.Type, collation *collate.Collation) *collate.Collator {
	switch {
	case !t.Collatable:
		return nil
	case collation == nil:
		check(pgerr.New(pgerr.IndeterminateCollation, "could not determine which collation to use for string comparison").
			WithHint("Use the COLLATE clause to set the collation explicitly."))
	case collation.Nondeterministic:
		return orderCollator(collation)
	}
	return nil
}
