package system

import (
	"cmp"
	"time"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	contents["pg_matviews"] = func(v *View, w *Writer) {
		for c := range each(v, classes) {
			if c.kind == 'm' {
				w.Row().Text("schemaname", c.schema).Text("matviewname", c.name).Text("matviewowner", c.table.Stored.Owner).
					Bool("hasindexes", false).Bool("ispopulated", c.isPopulated())
				v.writeDefinition(w, "definition", c)
			}
		}
	}
	contents["pg_stat_matviews"] = func(v *View, w *Writer) {
		for c := range each(v, classes) {
			if c.kind == 'm' {
				writeStored(w.Row(), c)
			}
		}
	}
}

func (c *class) isPopulated() bool { return c.kind != 'm' || c.table.Stored.Run != nil }

func writeStored(w *Writer, c *class) {
	stored := c.table.Stored
	readers := lists.Map(stored.Readers, func(reader string) string { return cmp.Or(reader, "public") })
	w.OID("relid", c.oid).Text("schemaname", c.schema).Text("matviewname", c.name).Text("matviewowner", stored.Owner).List("readers", Texts(readers))
	run := stored.Run
	if run == nil {
		return
	}
	key := lists.Map(run.Key, func(position int) string { return c.attributes[position].Name })
	w.Int("refreshed", datetime.FromTime(run.Refreshed)).Int("rows", run.Rows).Int("bytes", run.Bytes).List("sort_key", Texts(key))
	if age := w.column("age"); age != nil {
		age.Set(w.batch.Rows-1, value.Datum{Interval: datetime.Interval{Micros: time.Since(run.Refreshed).Microseconds()}})
	}
}
