// Package aggregate implements GROUP BY and DISTINCT in bounded memory.
//
// Each input stream folds its rows into a hash table of its own. When the table is full, and at the end, its groups go
// to a sorter as partial results. The sorter brings each group's partial results together, and they are folded once more
// as they stream out. So few groups cost a hash lookup per row and next to nothing else, and many cost a sort, which
// spills as any sort does.
//
// Some calls cannot be folded in parts: those with DISTINCT or ORDER BY, and those such as string_agg whose result grows
// and depends on the order of the rows. Their arguments go to the same sorter, after their group's partial results:
//
//	key                          payload
//	group, 0                     0, the group's values, the partial results
//	group, n, order, sequence    n, the arguments of the nth call
//
// The sequence number keeps ties in the order of their stream. A DISTINCT call has none, so its repeats have equal keys.
package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// StreamMinimum is the memory that each input stream needs, besides the sorter's. Afterwards each partition needs as much.
const StreamMinimum = 2 * memory.MeterStep

// Call is one aggregate to compute. Its numbers are those of input columns.
type Call struct {
	Fold      *Fold
	Arguments []int
	// Filter is the condition that rows must meet, or -1.
	Filter int
	// Order is the order in which the fold gets a group's rows. If Distinct, it gets one of those that tie.
	Order    value.Key
	Distinct bool
}

// sorted reports whether the call's arguments go through the sorter.
func (c *Call) sorted() bool { return len(c.Order) > 0 || c.Fold.begin == nil }

// hasPartial reports whether the call has a partial result.
func (c *Call) hasPartial() bool { return !c.sorted() || c.Fold.needsCount }

// Aggregate is the operator. Its output is the group columns, then a column per call. With no Key it is exactly one
// row, and must have one partition.
type Aggregate struct {
	Input exec.Operator
	Types []*value.Type // the input's
	// Groups is how many of the input's first columns describe the group. Key is over those that tell groups apart.
	Groups     int
	Key        value.Key
	Calls      []Call
	Partitions int
	// Presorted says that each group's rows come together, in one stream. If CanStream, there is then nothing to look
	// up or sort, and the output has the input's streams and order.
	Presorted bool
}

// CanStream reports whether every call can be folded in parts.
func (op *Aggregate) CanStream() bool {
	return !slices.ContainsFunc(op.Calls, func(c Call) bool { return c.sorted() })
}

func (op *Aggregate) Open(s *exec.Scope) ([]exec.Stream, error) {
	inputs, err := s.Open(op.Input)
	if err != nil {
		return nil, err
	}
	if op.Presorted {
		for i, input := range inputs {
			inputs[i] = func(emit exec.Emit) error { return newPresorted(op, emit).run(input) }
		}
		return inputs, nil
	}
	sort := sorter.New(s, sorter.Config{Writers: len(inputs), Partitions: op.Partitions, Compare: op.comparator()})
	sort.ReportAs(op)
	var sequence atomic.Uint64
	return sort.Run(inputs,
		func(input exec.Stream, w *sorter.Writer) error {
			return newPartial(s, op, w, &sequence, s.Share/int64(len(inputs))).run(input)
		},
		func(m *sorter.Merger, emit exec.Emit) error { return newFinal(s, op, emit).run(m) }), nil
}

// partialTag marks a record of partial results. The nth call's arguments have the tag n+1.
const (
	partialTag   = 0
	tagSize      = 2
	sequenceSize = 8
)

func appendTag(dst []byte, tag int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(tag)) }

func cutTag(payload []byte) (tag int, rest []byte) {
	return int(binary.BigEndian.Uint16(payload)), payload[tagSize:]
}

// partialTypes returns the types of a record of partial results.
func (op *Aggregate) partialTypes() []*value.Type {
	types := op.Types[:op.Groups:op.Groups]
	for _, call := range op.Calls {
		if call.hasPartial() {
			types = append(types, call.Fold.partial)
		}
	}
	return types
}

func (op *Aggregate) argumentTypes(call *Call) []*value.Type {
	types := make([]*value.Type, len(call.Arguments))
	for i, column := range call.Arguments {
		types[i] = op.Types[column]
	}
	return types
}

// comparator returns what orders the sorter's keys, or nil if their bytes do. With one, a key starts with the length of
// its group's part.
func (op *Aggregate) comparator() func(a, b []byte) int {
	byTag, needed := make([]func(a, b []byte) int, 1+len(op.Calls)), false
	for i, call := range op.Calls {
		byTag[i+1] = call.Order.Comparator()
		needed = needed || byTag[i+1] != nil
	}
	if !needed {
		return nil
	}
	return func(a, b []byte) int {
		end := 4 + int(binary.BigEndian.Uint32(a)) + tagSize
		if !bytes.HasPrefix(b, a[:end]) {
			return bytes.Compare(a, b)
		}
		tag, _ := cutTag(a[end-tagSize:])
		a, b = a[end:], b[end:]
		if byTag[tag] == nil {
			return bytes.Compare(a, b)
		}
		if op.Calls[tag-1].Distinct {
			return byTag[tag](a, b)
		}
		i, j := len(a)-sequenceSize, len(b)-sequenceSize
		return cmp.Or(byTag[tag](a[:i], b[:j]), bytes.Compare(a[i:], b[j:]))
	}
}
