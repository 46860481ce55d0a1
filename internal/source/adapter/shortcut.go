package adapter

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

// An index has zero dates first, and apart from NULLs, so it cannot give the order in which they are NULL. But most columns have
// neither, which the index can tell at once:
//
//	SELECT 1 FROM t WHERE at is null or zero LIMIT 1      and if that finds nothing
//	SELECT … FROM t ORDER BY at DESC LIMIT 10

// Shortcut is a faster statement for a Select, which is right unless another finds a row.
type Shortcut struct{ SQL, Unless string }

// noteLostIndex records that a statement wants the first values of a column, and cannot ask its index for them.
func (w *writer) noteLostIndex(t term) {
	if w.lostIndex == nil && t.Stored != "" && !w.padded[t.origin] && t.hasIndex() {
		w.lostIndex = t.origin
	}
}

// shortcut returns one for a query that has been written, or nil.
func (w *writer) shortcut(query *source.Query) *Shortcut {
	if w.lostIndex == nil || w.neverNull != nil {
		return nil
	}
	hopeful := newWriter(w.Flavor, w.late)
	hopeful.neverNull = w.lostIndex
	s, _ := hopeful.statement(query) // It has just been written with less to go on.
	table, isNull := QuoteName(w.lostIndex.Table.RemoteName), w.Attribute("", w.lostIndex).IsNull
	return &Shortcut{SQL: s.SQL, Unless: "SELECT 1 FROM " + table + " WHERE " + isNull + " LIMIT 1"}
}

// withoutNulls returns the term for a column in rows where it is not NULL.
func (t term) withoutNulls() term {
	t.notNull = true
	if t.Stored != "" {
		t.Operand, t.Stored = t.Stored, ""
	}
	return t
}

// isGrouping reports whether n makes several groups, for which all rows are read whatever the indexes.
func isGrouping(n algebra.Node) bool {
	group, is := n.(*algebra.Group)
	return is && len(group.Keys) > 0
}
