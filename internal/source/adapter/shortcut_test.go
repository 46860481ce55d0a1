package adapter

import (
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// zeroFlavor has only dates, which are NULL where they are zero.
type zeroFlavor struct{ Flavor }

func (zeroFlavor) Column(name, _ string) Column {
	return Column{Type: value.Date, Fetch: name, Stored: name, Operand: "valid(" + name + ")", IsNull: "zero(" + name + ")", Fidelity: Exact}
}

// A shortcut gives the same rows, so only its text shows that it is there.
func TestShortcutUsesTheIndex(t *testing.T) {
	day := &algebra.Attribute{RemoteName: "day", Number: 1, Type: value.Date}
	table := &algebra.Table{
		RemoteName: "t", Attributes: []*algebra.Attribute{day},
		Indexes: []*algebra.Index{{Method: "btree", Columns: []int16{1}, Keys: 1, Valid: true}},
	}
	columns := []*algebra.Column{{Type: value.Date, Table: table, Attribute: day}}
	sorted := &algebra.Sort{Input: &algebra.Scan{Table: table, Output: columns}, Keys: []algebra.SortKey{{Column: columns[0]}}}
	first := &algebra.Limit{Input: sorted, Count: algebra.NewInt(value.Int8, 3), Offset: algebra.NewNull(value.Int8)}
	s, err := newWriter(zeroFlavor{}, nil).statement(&source.Query{Plan: first, Columns: columns})
	want := Shortcut{SQL: "SELECT day FROM `t` ORDER BY day LIMIT 3", Unless: "SELECT 1 FROM `t` WHERE zero(day) LIMIT 1"}
	if err != nil || s.SQL != "SELECT day FROM `t` ORDER BY zero(day), valid(day) LIMIT 3" || s.Shortcut == nil || *s.Shortcut != want {
		t.Errorf("got %s, with %v (%v)", s.SQL, s.Shortcut, err)
	}
}
