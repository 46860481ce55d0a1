package algebra

import "slices"

// Window adds the results of window functions that share a PARTITION BY and an ORDER BY to its input's columns.
type Window struct {
	Input     Node
	Partition []*Column
	Order     []SortKey
	Functions []Assignment // each a WindowCall
}

// NewRanking returns a call of a window function that has no arguments and no frame, such as row_number.
func NewRanking(f *Function) *Expr {
	e := NewAggregate(f, f.Result)
	e.Op = WindowCall
	return e
}

// Columns implements Node.
func (n *Window) Columns() []*Column { return slices.Concat(n.Input.Columns(), Targets(n.Functions)) }

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }

// Map implements Node.
func (n *Window) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Window{Input: input(n.Input), Partition: n.Partition, Order: n.Order, Functions: MapAssignments(n.Functions, expr)}
}

// SortKeys returns an order that brings partitions together, each in the window's order.
func (n *Window) SortKeys() []SortKey {
	keys := make([]SortKey, len(n.Partition))
	for i, c := range n.Partition {
		keys[i].Column = c
	}
	return append(keys, n.Order...)
}
