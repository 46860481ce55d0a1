// Package join implements the sort-merge join, the broadcast join, the range join and the block nested loop.
//
// All stream one input and buffer the other. They differ only in which pairs of rows they
// consider. Testing those pairs, remembering which rows found a partner and building the output is the matcher's job,
// so each kind of join is written once.
package join

import (
	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
)

// Keep says which of an input's rows are output on their own, with NULL for the other input's columns.
type Keep uint8

// The choices. An outer or anti join keeps the unmatched rows, and a semi join the matched ones.
const (
	KeepNone Keep = iota
	KeepUnmatched
	KeepMatched
)

// Side is one input of a join.
type Side struct {
	Input   exec.Operator
	Columns []*algebra.Column
	Keep    Keep
}

// Spec says what a join returns. Either input may be the left one of the SQL.
type Spec struct {
	Streamed, Buffered Side
	// Pairs says that matching pairs are output, as they are by all but semi and anti joins.
	Pairs bool
	// Residual is the conditions that a pair must meet, besides having equal keys.
	Residual []*algebra.Expr
	Output   []*algebra.Column
}

func (spec *Spec) openInputs(s *exec.Scope) (streamed, buffered []exec.Stream, err error) {
	buffered, err = s.Open(spec.Buffered.Input)
	if err == nil {
		streamed, err = s.Open(spec.Streamed.Input)
	}
	return streamed, buffered, err
}

// marks is a bit per row, set once the row has matched.
type marks []uint64

func (m marks) has(row int) bool { return m[row>>6]&(1<<(row&63)) != 0 }
func (m marks) set(row int)      { m[row>>6] |= 1 << (row & 63) }

func (m marks) cleared(rows int) marks {
	return append(m[:0], make(marks, (rows+63)/64)...)
}
