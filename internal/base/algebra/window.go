package algebra

import (
	"slices"

	"pgsmj/internal/base/value"
)

// Window adds the results of window functions that share a PARTITION BY and an ORDER BY to its input's columns.
type Window struct {
	Input     Node
	Partition []*Column
	Order     []SortKey
	Functions []Assignment // each a WindowCall
}

func (n *Window) Columns() []*Column { return appendColumns(nil, n) }
func (n *Window) Inputs() []Node     { return []Node{n.Input} }

func (n *Window) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Window{Input: input(n.Input), Partition: n.Partition, Order: n.Order, Functions: MapAssignments(n.Functions, expr)}
}

// NewRanking returns a call of a window function that has no arguments and no frame, such as row_number.
func NewRanking(f *Function) *Expr {
	e := NewAggregate(f, f.Result)
	e.Op = WindowCall
	return e
}

// SortKeys returns an order that brings partitions together, each in the window's order.
func (n *Window) SortKeys() []SortKey {
	return append(Map(n.Partition, func(c *Column) SortKey { return SortKey{Column: c} }), n.Order...)
}

// Frame says which rows of its partition a window function sees. The zero value is all of them.
type Frame struct {
	Unit    FrameUnit
	Start   Bound
	End     Bound
	Exclude Exclusion
}

// FrameUnit is what a frame's offsets measure.
type FrameUnit uint8

// Under Range and Groups, the current row stands for all its peers.
const (
	Range  FrameUnit = iota // the difference in the window's one sort key
	Rows                    // rows
	Groups                  // groups of peers
)

// Bound is where a frame starts or ends.
type Bound uint8

const (
	Unbounded Bound = iota
	CurrentRow
	Preceding
	Following
)

// HasOffset reports whether the bound lies at a distance from the current row.
func (b Bound) HasOffset() bool { return b >= Preceding }

// Exclusion is what a frame leaves out around the current row.
type Exclusion uint8

const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Offsets returns how many of the frame's bounds have an offset.
func (f Frame) Offsets() int {
	return int(value.Truth(f.Start.HasOffset()) + value.Truth(f.End.HasOffset()))
}

// Over returns a call of an aggregate or a window function as a WindowCall, whose last Args are the frame's offsets.
func (e *Expr) Over(frame Frame, offsets []*Expr) *Expr {
	call, aggregation := e.WithArgs(slices.Concat(e.Args, offsets)...), *e.Aggregation
	call.Op, call.Aggregation, aggregation.Frame = WindowCall, &aggregation, frame
	return call
}

// Unframed is the inverse of Over.
func (e *Expr) Unframed() (call *Expr, frame Frame, offsets []*Expr) {
	aggregation := *e.Aggregation
	frame, aggregation.Frame = aggregation.Frame, Frame{}
	own := len(e.Args) - frame.Offsets()
	call = e.WithArgs(e.Args[:own:own]...)
	call.Op, call.Aggregation = Aggregate, &aggregation
	return call, frame, e.Args[own:]
}
