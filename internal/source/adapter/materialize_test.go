package adapter

import (
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source/sqlwriter"
)

// momentFlavor has one column with a LocalTime, which is called at.
type momentFlavor struct{ Flavor }

func (momentFlavor) Column(name, _ string) Column {
	if name == "at" {
		return Column{Operand: "utc(`at`)", LocalTime: "`at`"}
	}
	return Column{Operand: QuoteName(name)}
}

// MariaDB never needs these statements, so the integration tests do not send them.
func TestMaterialized(t *testing.T) {
	view := &algebra.Table{RemoteName: "v", IsView: true, Attributes: []*algebra.Attribute{{RemoteName: "id"}, {RemoteName: "at"}, {RemoteName: "unused"}}}
	for _, c := range []struct{ list, filter, want string }{
		{"`id`", "`at` <=> NULL", ""},
		{"utc(`at`)", "`id` > 5", "SELECT /*+ NO_MERGE(copied) */ utc(`at`) FROM (SELECT `id`, `at` FROM `v` WHERE `id` > 5 LIMIT 3) copied WHERE `id` > 5 LIMIT 1 OFFSET 2"},
		{"1", "utc(`at`) > 5", "SELECT /*+ NO_MERGE(copied) */ 1 FROM (SELECT `at` FROM `v`) copied WHERE utc(`at`) > 5 LIMIT 1 OFFSET 2"},
	} {
		w := newWriter(momentFlavor{}, nil)
		w.table, w.firstRows = view, " LIMIT 3"
		b := sqlwriter.Block{From: "`v`", Where: []string{c.filter}, Limit: " LIMIT 1 OFFSET 2"}
		if got := w.materialized(b, c.list); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
