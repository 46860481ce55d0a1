package algebra

import "slices"

// Definition names a spool: rows that are computed once and read in several places, as those of a WITH query are.
type Definition struct {
	Name string
	// Probe, if set, is a subquery to run for each of the rows.
	Probe *Probe
}

// Probe is a correlated subquery for a table's first few rows in an order. Only rows that it returns for some outer row are
// needed of the table.
type Probe struct {
	Scan       *Scan
	Conditions []*Expr
	Order      []SortKey
	Count      int64
	// Outer is the outer rows' columns as the conditions read them, and Spooled as the Definition has them.
	Outer, Spooled []*Column
	// MostRows is how many outer rows are worth a probe each.
	MostRows int
}

// Let returns Input's rows, and gives Definition the rows of Plan while it does. An error in Plan counts only if they are
// read.
type Let struct {
	Definition  *Definition
	Plan, Input Node
	// Value, if set, is the column of Plan that Spooled expressions read.
	Value *Column
}

func (n *Let) Columns() []*Column { return n.Input.Columns() }
func (n *Let) Inputs() []Node     { return []Node{n.Input, n.Plan} }

func (n *Let) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	return &Let{Definition: n.Definition, Plan: input(n.Plan), Input: input(n.Input), Value: n.Value}
}

// Replay reads a definition's rows. Each of Output has the value of the same element of From.
type Replay struct {
	Definition   *Definition
	Output, From []*Column
	// Position, if set, is one more column, which numbers the rows. Every Replay of a definition numbers them alike.
	Position *Column
}

func (n *Replay) Columns() []*Column { return withOptional(n.Output, n.Position) }
func (*Replay) Inputs() []Node       { return nil }

func (n *Replay) Map(func(Node) Node, func(*Expr) *Expr) Node { return n }

// Branch is an input whose Columns supply another node's.
type Branch struct {
	Input   Node
	Columns []*Column
}

// Append returns the rows of all its branches.
type Append struct {
	Output   []*Column
	Branches []Branch
}

func (n *Append) Columns() []*Column { return n.Output }

func (n *Append) Inputs() []Node { return Map(n.Branches, func(b Branch) Node { return b.Input }) }

func (n *Append) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	return &Append{Output: n.Output, Branches: Map(n.Branches, func(b Branch) Branch { return Branch{input(b.Input), b.Columns} })}
}

// Recursion returns Anchor's rows, and then Step's for as long as it has any. Each time, Working is the rows that were
// returned last, in the columns Output. With Distinct, a row that has been returned before is dropped.
type Recursion struct {
	Output       []*Column
	Anchor, Step Branch
	Working      *Definition
	Distinct     bool
}

func (n *Recursion) Columns() []*Column { return n.Output }
func (n *Recursion) Inputs() []Node     { return []Node{n.Anchor.Input, n.Step.Input} }

func (n *Recursion) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	mapped := *n
	mapped.Anchor.Input, mapped.Step.Input = input(n.Anchor.Input), input(n.Step.Input)
	return &mapped
}

// Expand repeats each input row once per result of the longest of Calls, which run in step. Shorter ones give NULL.
type Expand struct {
	Input Node
	Calls []Assignment
	// Ordinality, if set, is one more column, which counts each input row's results from 1.
	Ordinality *Column
}

func (n *Expand) Columns() []*Column {
	return withOptional(slices.Concat(n.Input.Columns(), Targets(n.Calls)), n.Ordinality)
}

func (n *Expand) Inputs() []Node { return []Node{n.Input} }

func (n *Expand) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Expand{Input: input(n.Input), Calls: MapAssignments(n.Calls, expr), Ordinality: n.Ordinality}
}

func withOptional(columns []*Column, optional *Column) []*Column {
	if optional == nil {
		return columns
	}
	return append(slices.Clip(columns), optional)
}
