package algebra

import "slices"

// Node is a step of a logical plan: it says what rows to produce, not how. Like expressions, nodes are immutable once
// built. A node offers every column that it can; the planner drops those that nothing reads.
type Node interface {
	// Columns returns the node's output. The slice may be the node's own, and must not be changed.
	Columns() []*Column
	// Inputs returns the nodes that it reads, in a new slice.
	Inputs() []Node
	// Map returns a copy of the node with input applied to each of its inputs, and expr to each of its own expressions.
	Map(input func(Node) Node, expr func(*Expr) *Expr) Node
}

// Query is a whole bound statement.
type Query struct {
	Root      Node
	Output    []*Column
	Names     []string  // of the output
	Locations []int32   // of the output, in the statement
	Order     []SortKey // that the rows are in
}

// Scan reads a table. Each of its columns has an Attribute.
type Scan struct {
	Table  *Table
	Alias  string
	Only   bool // leaves out the tables that inherit from it
	Output []*Column
	Sample *Sample
}

func (n *Scan) Columns() []*Column { return n.Output }
func (*Scan) Inputs() []Node       { return nil }

func (n *Scan) Map(_ func(Node) Node, expr func(*Expr) *Expr) Node {
	if n.Sample == nil {
		return n
	}
	mapped := *n
	mapped.Sample = &Sample{Method: n.Sample.Method, Percent: expr(n.Sample.Percent)}
	if n.Sample.Seed != nil {
		mapped.Sample.Seed = expr(n.Sample.Seed)
	}
	return &mapped
}

// Sample is a TABLESAMPLE clause. Seed is nil unless it is REPEATABLE.
type Sample struct {
	Method        string
	Percent, Seed *Expr
}

// OneRow returns the input of a SELECT with no FROM.
func OneRow() Node { return &Values{Rows: [][]*Expr{{}}} }

// Values is literal rows, whose expressions read no input.
type Values struct {
	Output []*Column
	Rows   [][]*Expr
}

func (n *Values) Columns() []*Column { return n.Output }
func (*Values) Inputs() []Node       { return nil }

func (n *Values) Map(_ func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Values{Output: n.Output, Rows: Map(n.Rows, func(row []*Expr) []*Expr { return MapExprs(row, expr) })}
}

// Filter keeps the rows for which all Conditions are true. They are tested in order.
type Filter struct {
	Input      Node
	Conditions []*Expr
}

func (n *Filter) Columns() []*Column { return n.Input.Columns() }
func (n *Filter) Inputs() []Node     { return []Node{n.Input} }

func (n *Filter) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Filter{Input: input(n.Input), Conditions: MapExprs(n.Conditions, expr)}
}

// Assignment defines a column.
type Assignment struct {
	Column *Column
	Expr   *Expr
}

// Project adds computed columns to its input's.
type Project struct {
	Input       Node
	Assignments []Assignment
}

func (n *Project) Columns() []*Column { return appendColumns(nil, n) }

func (n *Project) Inputs() []Node { return []Node{n.Input} }

func (n *Project) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Project{Input: input(n.Input), Assignments: MapAssignments(n.Assignments, expr)}
}

// JoinKind says which rows a join returns.
type JoinKind uint8

// A right join is a left join with its inputs swapped.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
	SemiJoin  // left rows that have a match
	AntiJoin  // left rows that have none
	NotInJoin // left rows for which its one condition, an equality, is false for every right row
)

// ReturnsRight reports whether the right input's columns are in the join's output.
func (k JoinKind) ReturnsRight() bool { return k <= FullJoin }

// Join pairs rows for which all Conditions are true.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Conditions  []*Expr
	// Lateral says that Right may read Left's columns, and so has rows of its own for each left row.
	Lateral bool
}

func (n *Join) Columns() []*Column { return appendColumns(nil, n) }

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Join{Kind: n.Kind, Left: input(n.Left), Right: input(n.Right), Conditions: MapExprs(n.Conditions, expr), Lateral: n.Lateral}
}

// Group returns a row per distinct value of Keys, or exactly one row if there are none.
type Group struct {
	Input Node
	Keys  []Assignment
	// Carried values are not compared. They come from any one row of the group.
	Carried    []Assignment
	Aggregates []Assignment
	// Partial lets a group have several rows, each for a part of the input, since another Group will combine them.
	Partial bool
}

func (n *Group) Columns() []*Column { return Targets(slices.Concat(n.Keys, n.Carried, n.Aggregates)) }
func (n *Group) Inputs() []Node     { return []Node{n.Input} }

func (n *Group) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Group{
		Input:      input(n.Input),
		Keys:       MapAssignments(n.Keys, expr),
		Carried:    MapAssignments(n.Carried, expr),
		Aggregates: MapAssignments(n.Aggregates, expr),
		Partial:    n.Partial,
	}
}

// SortKey is one term of an ORDER BY. Text is ordered by the column's collation.
type SortKey struct {
	Column                 *Column
	Descending, NullsFirst bool
}

func (k SortKey) Direction() Direction { return Direction{k.Descending, k.NullsFirst} }

// KeyColumns returns the columns that the keys sort by.
func KeyColumns(keys []SortKey) []*Column {
	return Map(keys, func(key SortKey) *Column { return key.Column })
}

// Sort orders its input.
type Sort struct {
	Input Node
	Keys  []SortKey
}

func (n *Sort) Columns() []*Column { return n.Input.Columns() }
func (n *Sort) Inputs() []Node     { return []Node{n.Input} }

func (n *Sort) Map(input func(Node) Node, _ func(*Expr) *Expr) Node {
	return &Sort{Input: input(n.Input), Keys: n.Keys}
}

// Limit skips Offset rows and returns the next Count. Both are bigints, and NULL means none.
type Limit struct {
	Input         Node
	Count, Offset *Expr
	// Fence marks an OFFSET 0 that the query did not write. It only keeps the conditions that distinguish equal values from moving
	// below it, here or in a source.
	Fence bool
}

func (n *Limit) Columns() []*Column { return n.Input.Columns() }
func (n *Limit) Inputs() []Node     { return []Node{n.Input} }

func (n *Limit) Map(input func(Node) Node, expr func(*Expr) *Expr) Node {
	return &Limit{Input: input(n.Input), Count: expr(n.Count), Offset: expr(n.Offset), Fence: n.Fence}
}

// appendColumns appends a node's output, without the copy at each level that would make a long chain of joins quadratic.
func appendColumns(columns []*Column, n Node) []*Column {
	switch n := n.(type) {
	case *Filter:
		return appendColumns(columns, n.Input)
	case *Project:
		return append(appendColumns(columns, n.Input), Targets(n.Assignments)...)
	case *Window:
		return append(appendColumns(columns, n.Input), Targets(n.Functions)...)
	case *Join:
		columns = appendColumns(columns, n.Left)
		if n.Kind.ReturnsRight() {
			columns = appendColumns(columns, n.Right)
		}
		return columns
	}
	return append(columns, n.Columns()...)
}
