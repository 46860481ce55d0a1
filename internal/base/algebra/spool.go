package algebra

import "slices"

// Definition names rows that are computed once and read in several places.
type Definition struct {
	Name string
}

// Let returns Input's rows, and gives Definition the rows of Plan while it does. An error in Plan counts only if they are
// read.
type Let struct {
	Definition  *Definition
	Plan, Input Node
	// Value, if set, is the column of Plan that Spooled expressions read.
	Value *Column
}

// Replay reads a definition's rows. Each of Output has the value of the same element of From.
type Replay struct {
	Definition   *Definition
	Output, From []*Column
	// Position, if set, is one more column, which numbers the rows. Every Replay of a definition numbers them alike.
	Position *Column
}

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

// Recursion returns Anchor's rows, and then Step's for as long as it has any. Each time, Working is the rows that were
// returned last, in the columns Output. With Distinct, a row that has been returned before is dropped.
type Recursion struct {
	Output       []*Column
	Anchor, Step Branch
	Working      *Definition
	Distinct     bool
}

// Expand repeats each input row once per result of the longest of Calls, which run in step. Shorter ones give NULL.
type Expand struct {
	Input Node
	Calls []Assignment
	// Ordinality, if set, is one more column, which counts each input row's results from 1.
	Ordinality *Column
}

func withOptional(columns []*Column, optional *Column) []*Column {
	if optional == nil {
		return columns
	}
	return append(slices.Clip(columns), optional)
}

// Columns implements Node.
func (n *Let) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Replay) Columns() []*Column { return withOptional(n.Output, n.Position) }

// Columns implements Node.
func (n *Append) Columns() []*Column { return n.Output }

// Columns implements Node.
func (n *Recursion) Columns() []*Column { return n.Output }

// Columns implements Node.
func (n *Expand) Columns() []*Column {
	return withOptional(slices.Concat(n.Input.Columns(), Targets(n.Calls)), n.Ordinality)
}

// Inputs implements Node.
func (n *Let) Inputs() []Node { return []Node{n.Input, n.Plan} }

// Inputs implements Node.
func (*Replay) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Append) Inputs() []Node {
	inputs := make([]Node, len(n.Branches))
	for i, branch := range n.Branches {
		inputs[i] = branch.Input
	}
	return inputs
}

// Inputs implements Node.
func (n *Recursion) Inputs() []Node { return []Node{n.Anchor.Input, n.Step.Input} }

// Inputs implements Node.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

// Map implements Node.
func (n *Let) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	return &Let{Definition: n.Definition, Plan: input(n.Plan), Input: input(n.Input), Value: n.Value}
}

// Map implements Node.
func (n *Replay) Map(func(Node) Node, func(*Expr) *Expr) Node { return n }

// Map implements Node.
func (n *Append) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	mapped := &Append{Output: n.Output}
	for _, branch := range n.Branches {
		mapped.Branches = append(mapped.Branches, Branch{input(branch.Input), branch.Columns})
	}
	return mapped
}

// Map implements Node.
func (n *Recursion) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	mapped := *n
	mapped.Anchor.Input, mapped.Step.Input = input(n.Anchor.Input), input(n.Step.Input)
	return &mapped
}

// Map implements Node.
func (n *Expand) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Expand{Input: input(n.Input), Calls: MapAssignments(n.Calls, expr), Ordinality: n.Ordinality}
}
