package adapter

import (
	"slices"
	"strings"

	"pgsmj/internal/source/sqlwriter"
)

// materialized returns the statement with the rows of its view copied to a temporary table first, or "" if it uses no column
// that has a LocalTime. MySQL passes a TIMESTAMP out of a merged view by way of the session's zone, which loses the repeated hour,
// and copies it exactly. Whatever does not depend on such a column is also done before the copy, to keep that small:
//
//	SELECT /*+ NO_MERGE(copied) */ id, utc(at) FROM (SELECT id, at FROM v WHERE id > 5 LIMIT 3) copied WHERE id > 5 LIMIT 3
func (w *writer) materialized(b sqlwriter.Block, list string) string {
	rest := w.AfterFrom(b)
	var columns, moments []string
	for _, a := range w.table.Attributes {
		if name := QuoteName(a.RemoteName); strings.Contains(list+rest, name) {
			columns = append(columns, name)
		}
		if column := w.Column(a.RemoteName, a.Declaration); column.LocalTime != "" {
			moments = append(moments, column.Operand)
		}
	}
	usesMoment := func(sql string) bool {
		return slices.ContainsFunc(moments, func(operand string) bool { return strings.Contains(sql, operand) })
	}
	if !w.table.IsView || !usesMoment(list+rest) {
		return ""
	}
	inner := sqlwriter.Block{From: b.From, Where: slices.DeleteFunc(slices.Clone(b.Where), usesMoment)}
	if w.firstRows != "" && len(b.GroupBy) == 0 && !b.Summarizes && !usesMoment(rest) {
		inner.OrderBy, inner.Limit = b.OrderBy, w.firstRows
	}
	return "SELECT /*+ NO_MERGE(copied) */ " + list + " FROM (" + w.Select(inner, columns...) + ") copied" + rest
}
