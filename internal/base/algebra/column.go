// Package algebra holds what the binder, planner, operators and sources share: typed expressions, logical plan nodes,
// and descriptors of tables and functions.
//
// A column is known by its identity, not by its position or name, so a plan can be rearranged without renumbering.
package algebra

import (
	"maps"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Column is a value that one plan node produces for each row. Two uses of one table have different Columns.
type Column struct {
	Name      string
	Type      *value.Type
	Typmod    int32
	Collation *collate.Collation
	// Qualifier is the alias of the column's table, for EXPLAIN and messages.
	Qualifier string
	// Table and Attribute are set if the values come straight from a table.
	Table     *Table
	Attribute *Attribute
	// Opaque says that the column is computed where it is assigned, and its expression is never written out in its place.
	Opaque bool
}

// NewColumn returns a column to hold e's value.
func NewColumn(name string, e *Expr) *Column {
	return &Column{Name: name, Type: e.Type, Typmod: e.Typmod, Collation: e.Collation}
}

// Ref returns an expression that reads c.
func (c *Column) Ref() *Expr {
	return &Expr{Op: ColumnRef, Column: c, Type: c.Type, Typmod: c.Typmod, Collation: c.Collation, Location: Nowhere}
}

// Copy returns another column like c.
func (c Column) Copy() *Column {
	c.Opaque = false
	return &c
}

// Copies returns other columns like the given ones.
func Copies(columns []*Column) []*Column { return Map(columns, (*Column).Copy) }

// Types returns the columns' types.
func Types(columns []*Column) []*value.Type {
	return Map(columns, func(c *Column) *value.Type { return c.Type })
}

// ColumnSet is a set of columns. A nil one is empty.
type ColumnSet map[*Column]bool

func SetOf(columns ...*Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, c := range columns {
		set[c] = true
	}
	return set
}

// ReadBy returns the columns that exprs read from the rows that they are evaluated on.
func ReadBy(exprs ...*Expr) ColumnSet { return ColumnSet(nil).With(exprs...) }

// With returns a new set that also has the columns that exprs read.
func (s ColumnSet) With(exprs ...*Expr) ColumnSet {
	union := maps.Clone(s)
	if union == nil {
		union = ColumnSet{}
	}
	for _, e := range exprs {
		union.add(e)
	}
	return union
}

func (s ColumnSet) add(e *Expr) {
	e.reads(func(c *Column) bool {
		s[c] = true
		return false
	})
}

// Include adds the columns that exprs read to s, until undo is called. It spares each level of a deep plan a copy of the set.
func (s ColumnSet) Include(exprs ...*Expr) (_ ColumnSet, undo func()) {
	if s == nil {
		s = ColumnSet{}
	}
	var added []*Column
	for c := range ReadBy(exprs...) {
		if !s[c] {
			s[c], added = true, append(added, c)
		}
	}
	return s, func() {
		for _, c := range added {
			delete(s, c)
		}
	}
}

// Covers reports whether e reads only columns of s.
func (s ColumnSet) Covers(e *Expr) bool { return !e.reads(func(c *Column) bool { return !s[c] }) }

// Touches reports whether e reads any column of s.
func (s ColumnSet) Touches(e *Expr) bool { return e.reads(func(c *Column) bool { return s[c] }) }

// Feeds reports whether a plan reads any column of s from outside itself.
func (s ColumnSet) Feeds(n Node) bool { return len(s.Filter(OuterColumns(n).List())) > 0 }

// Filter returns those of columns that are in s, in order.
func (s ColumnSet) Filter(columns []*Column) []*Column {
	var kept []*Column
	for _, c := range columns {
		if s[c] {
			kept = append(kept, c)
		}
	}
	return kept
}

// List returns the set's columns, in no order.
func (s ColumnSet) List() []*Column { return slices.Collect(maps.Keys(s)) }
