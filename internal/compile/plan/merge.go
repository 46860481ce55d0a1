package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/join"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// An equi-join is planned as a sort-merge join, which works at any size. Unless both inputs are sure to be large, an Adaptive
// stands in front of it and broadcasts one that proves small:
//
//	Adaptive ─┬─ Collect ── buffered input
//	          ├─ streamed input, whose scans wait for Collect's keys
//	          └─ Merge ─┬─ Sort ── Tap
//	                    └─ Sort ── BloomFilter ── Tap
//
// A join that is expected to be large has an ordering. A step above that relies on it rules the broadcast out.

const (
	mergeLabel = "Sort Merge Join"
	// plainSortCost is how many times as long it takes to sort rows by their keys as by their keys' hash.
	plainSortCost = 2
)

// mayBroadcast reports whether the join should look for a small input when it runs.
func (j *joinBuilder) mayBroadcast() bool {
	surelyLarge := func(side int) bool { return j.certain[side] && j.sizes[side] > 2*float64(j.BroadcastThreshold) }
	return j.BroadcastThreshold >= 0 && (!surelyLarge(0) || !surelyLarge(1)) &&
		!slices.ContainsFunc(j.keys, func(key joinKey) bool { return key.collator != nil })
}

func (j *joinBuilder) expectsBroadcast() bool {
	return j.mayBroadcast() && j.sizes[j.buffered] <= float64(j.BroadcastThreshold)
}

// keepsOrder reports whether an input is in an order that the join will use.
func (j *joinBuilder) keepsOrder(side int) bool {
	order := j.inputs[side].order
	if j.expectsBroadcast() || order.arrange(j.keys, side) == nil {
		return false
	}
	if wanted := j.isOrderWanted(j.keys); wanted || order.isHashed() {
		return wanted != order.isHashed()
	}
	return order.ranges() != nil || j.counts[side]+j.counts[1-side] >= plainSortCost*j.counts[1-side]
}

func (j *joinBuilder) merge() *step {
	partitions := j.partitions(j.inputs[0].rows + j.inputs[1].rows)
	j.hashed = !j.isOrderWanted(j.keys)
	// An input that is in order already sets the sequence of the keys and the partitions; of two, the larger.
	for _, side := range []int{j.buffered, 1 - j.buffered} {
		if j.keepsOrder(side) {
			input := j.inputs[side]
			j.keys, partitions, j.ranges = input.order.arrange(j.keys, side), input.streams, input.order.ranges()
			j.hashed = input.order.isHashed()
		}
	}
	fields := [2]value.Key{j.withKeys(0), j.withKeys(1)}
	j.hashed = j.hashed && fields[0].Comparator() == nil
	if j.hashed {
		fields = [2]value.Key{fields[0].Hashed(), fields[1].Hashed()}
	}
	subject := j.inputs[0].columns[fields[0][0].Column]
	var census *join.Census
	if j.kind == algebra.NotInJoin {
		census = &join.Census{Input: j.inputs[1].op, Column: fields[1][0].Column}
		j.output = j.output.With(subject.Ref())
		j.inputs[1] = j.over(j.inputs[1], "", census)
		j.inputs[1].order = nil
	}
	collect := j.collect(fields[j.buffered])

	adaptive := &join.Adaptive{Threshold: -1, Streams: partitions}
	if j.mayBroadcast() {
		adaptive.Threshold = j.BroadcastThreshold
	}
	unsorted, sorts := j.inputs, [2]*sorter.HashSort{}
	for i, side := range []int{j.buffered, 1 - j.buffered} {
		input := j.inputs[side]
		adaptive.Inputs[i] = input.op
		j.inputs[side] = j.over(input, "", &join.Tap{Of: adaptive, Input: i})
		if j.keepsOrder(side) && input.streams == partitions && input.order.serves(j.keys, side) && input.order.isHashed() == j.hashed &&
			(partitions == 1 || j.ranges.align(input.order.ranges())) {
			input.relyOnOrder()
			adaptive.Threshold = -1
			continue
		}
		if i == 1 && collect != nil && collect.Bloom != nil {
			bloom := &join.BloomFilter{Input: j.inputs[side].op, Types: algebra.Types(input.columns), Key: fields[side].Hashed(), Of: collect}
			j.inputs[side] = j.over(j.inputs[side], "Bloom Filter", bloom)
		}
		sorts[side] = j.sortByKeys(side, fields[side], partitions)
	}
	adaptive.Patient = collect != nil && j.bloom && j.sizes[j.buffered] > float64(j.BroadcastThreshold)/2
	j.spreadHotKeys(sorts, fields)

	s := j.mergeStep(adaptive, fields, unsorted)
	s.pinOrder = func() {
		adaptive.Threshold = -1
		for _, sort := range sorts {
			if sort != nil {
				sort.Hot = nil
			}
		}
	}
	if census != nil {
		s.op = &join.NotIn{Join: s.op, Types: algebra.Types(s.columns), Key: slices.Index(s.columns, subject), Census: census}
	}
	return s
}

// mergeStep returns the step for the join, which EXPLAIN shows in whichever form it takes.
func (j *joinBuilder) mergeStep(adaptive *join.Adaptive, fields [2]value.Key, unsorted [2]*step) *step {
	op := &join.Merge{Spec: j.spec(), StreamedKey: fields[1-j.buffered], BufferedKey: fields[j.buffered]}
	op.NullSafe = algebra.Map(j.keys, func(key joinKey) bool { return key.nullSafe })
	conditions := algebra.Map(j.keys, func(key joinKey) *algebra.Expr { return key.condition })
	adaptive.Merge = op
	j.reserve(int64(adaptive.Streams) * exec.BufferMinimum(1))
	merged := j.step(mergeLabel, op, &op.Spec, j.condition("Merge Cond", conditions))
	broadcast := *merged
	broadcast.op, broadcast.label, broadcast.inputs = adaptive, "Broadcast Hash Join", unsorted[:]
	broadcast.details = slices.Concat(merged.details[:1], []detail{j.condition("Hash Cond", conditions)}, merged.details[2:])

	s := *merged
	s.op, s.forms = adaptive, []*step{merged, &broadcast}
	if j.expectsBroadcast() {
		adaptive.Streams = max(adaptive.Streams, unsorted[1-j.buffered].streams)
		s.streams, s.forms = adaptive.Streams, []*step{&broadcast, merged}
	} else {
		s.order = joinedOrder(j.kind, j.keys, j.inputs[0].order, j.inputs[1].order)
	}
	return &s
}

// collect has the buffered input note its keys, if anything waits for them.
func (j *joinBuilder) collect(fields value.Key) *join.Collect {
	j.bloom = j.bloom && fields.Comparator() == nil && !j.keepsOrder(1-j.buffered)
	if !j.bloom && len(j.keyLists) == 0 {
		return nil
	}
	input := j.inputs[j.buffered]
	op := &join.Collect{Input: input.op, Rows: input.rows}
	if j.bloom {
		op.Bloom = fields.Hashed()
	}
	for _, o := range j.keyLists {
		o.Column = fields[slices.IndexFunc(j.keys, func(key joinKey) bool { return key.condition == o.key })].Column
		op.Lists = append(op.Lists, o.List)
	}
	j.inputs[j.buffered] = j.over(input, "", op)
	j.inputs[j.buffered].order = nil // Only a sort would read it to its end unasked.
	return op
}

// spreadHotKeys has every partition take a share of the streamed input's commonest keys. Each then needs a copy of the buffered
// rows with those keys, which therefore must not be output on their own.
func (j *joinBuilder) spreadHotKeys(sorts [2]*sorter.HashSort, fields [2]value.Key) {
	streamed, buffered := sorts[1-j.buffered], sorts[j.buffered]
	key := j.keys[0].sides[1-j.buffered].Unwidened()
	if streamed == nil || buffered == nil || streamed.Partitions == 1 || len(j.keys) > 1 || key.Op != algebra.ColumnRef ||
		key.Column.Attribute == nil || !key.Type.ReadsInput() || joinKinds[j.kind].keep[j.buffered] != join.KeepNone {
		return
	}
	one := &value.Batch{Rows: 1, Columns: []*value.Vector{value.NewVector(key.Type, 1)}}
	encoder := value.Key{{Collator: fields[0][0].Collator}}.Hashed().Encoder()
	for _, text := range key.Column.Attribute.Frequent {
		if key.Type.Codec.ParseText(one.Columns[0], 0, []byte(text), j.Env.Settings) == nil {
			streamed.Hot = append(streamed.Hot, encoder.Split(one).Prefixes[0])
		}
	}
	slices.Sort(streamed.Hot)
	streamed.Hot = slices.Compact(streamed.Hot) // Values that look different can be equal.
	buffered.Hot, buffered.CopyHot = streamed.Hot, true
}

func (j *joinBuilder) keyExprs(side int) []*algebra.Expr {
	return algebra.Map(j.keys, func(key joinKey) *algebra.Expr { return key.sides[side] })
}

// withKeys cuts an input down to what the join needs, with a column for each key.
func (j *joinBuilder) withKeys(side int) value.Key {
	fields := make(value.Key, len(j.keys))
	for i, position := range j.withColumns(side, j.keyExprs(side)) {
		fields[i] = value.KeyField{Column: position, Collator: j.keys[i].collator}
	}
	return fields
}

// sortByKeys sorts an input. It returns the operator if that sorts by hash.
func (j *joinBuilder) sortByKeys(side int, fields value.Key, partitions int) (byHash *sorter.HashSort) {
	input, keys := j.inputs[side], j.list("Sort Key", j.keyExprs(side))
	if j.hashed {
		input = j.sortedByHash(input, fields, partitions, keys)
		byHash = input.op.(*sorter.HashSort)
	} else {
		op := &sorter.Sort{Key: fields, Partitions: partitions}
		if j.ranges != nil {
			op.Ranges = j.ranges.Ranges
			j.ranges.settled = true
		}
		input = j.sorted(input, op, keys)
	}
	for _, key := range j.keys {
		input.order = append(input.order, orderKey{exprs: []*algebra.Expr{key.sides[side]}, collator: key.collator, hashed: j.hashed})
	}
	input.order[0].ranges = j.ranges
	j.inputs[side] = input
	return byHash
}
