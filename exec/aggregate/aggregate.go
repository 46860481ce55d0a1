// Package aggregate implements GROUP BY and DISTINCT in bounded memory.
//
// Each input stream folds its rows into a hash table of its own. When the table is full, and at the end, its groups go
// to a sorter as partial results. The sorter brings each group's partial results together, and they are folded once more
// as they stream out. So few groups cost a hash lookup per row and next to nothing else, and many cost a sort, which
// spills as any sort does.
//
// A DISTINCT aggregate cannot be folded in parts. Its arguments go to the same sorter, ordered after their group's
// partial results and then by value:
//
//	key                   payload
//	group, 0              0, the group's values, a partial result per ordinary aggregate
//	group, n, argument    n, the argument of the nth DISTINCT aggregate
package aggregate

import (
	"encoding/binary"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/memory"
	"pgsmj/value"
)

// StreamMinimum is the memory that each input stream needs, besides the sorter's.
const StreamMinimum = 4 * memory.MeterStep

// Call is one aggregate to compute.
type Call struct {
	Fold *Fold
	// Argument is an input column, or -1 for count(*).
	Argument int
	// Distinct, if set, is the key on Argument that tells equal values.
	Distinct value.Key
}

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
}

// Open implements exec.Operator.
func (op *Aggregate) Open(s *exec.Scope) ([]exec.Stream, error) {
	inputs, err := s.Open(op.Input)
	if err != nil {
		return nil, err
	}
	sort := sorter.New(s, sorter.Config{Writers: len(inputs), Partitions: op.Partitions})
	sort.ReportAs(op)
	return sort.Run(inputs,
		func(input exec.Stream, w *sorter.Writer) error {
			return newPartial(s, op, w, s.Share/int64(len(inputs))).run(input)
		},
		func(m *sorter.Merger, emit exec.Emit) error { return newFinal(s, op, emit).run(m) }), nil
}

// partialTag marks a record of partial results. The nth call's DISTINCT arguments have the tag n+1.
const (
	partialTag = 0
	tagSize    = 2
)

func appendTag(dst []byte, tag int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(tag)) }

func cutTag(payload []byte) (tag int, rest []byte) {
	return int(binary.BigEndian.Uint16(payload)), payload[tagSize:]
}

// partialTypes returns the types of a record of partial results.
func (op *Aggregate) partialTypes() []*value.Type {
	types := op.Types[:op.Groups:op.Groups]
	for _, call := range op.Calls {
		if call.Distinct == nil {
			types = append(types, call.Fold.Result)
		}
	}
	return types
}
