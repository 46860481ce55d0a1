package system

import "pgsmj/internal/base/value"

// These are the views of pg_catalog that sum up tables for people.
func init() {
	contents["pg_tables"] = func(v *View, w *Writer) {
		for c := range each(v, classes) {
			if c.kind == 'r' {
				w.Row().Text("schemaname", c.schema).Text("tablename", c.name).Text("tableowner", v.classOwner(c)).
					Bool("hasindexes", len(c.indexes) > 0).Bool("hasrules", false).Bool("hastriggers", false).Bool("rowsecurity", false)
			}
		}
	}
	contents["pg_views"] = func(v *View, w *Writer) {
		for c := range each(v, classes) {
			if c.kind == 'v' {
				v.writeDefinition(w.Row().Text("schemaname", c.schema).Text("viewname", c.name).Text("viewowner", v.classOwner(c)), "definition", c)
			}
		}
	}
	contents["pg_indexes"] = func(v *View, w *Writer) {
		for c := range each(v, classes) {
			if c.index != nil {
				w.Row().Text("schemaname", c.schema).Text("tablename", c.table.Name).Text("indexname", c.name).
					Text("indexdef", v.indexDefinition(c, false))
			}
		}
	}
	contents["pg_stat_user_tables"], contents["pg_stat_all_tables"] = writeTableStatistics, writeTableStatistics
	contents["pg_stats"] = writeColumnStatistics
}

// writeDefinition asks a view's source for its SQL only if the query reads the column.
func (v *View) writeDefinition(w *Writer, column string, view *class) {
	if w.wants(column) && w.err == nil {
		var definition string
		definition, w.err = v.viewDefinition(w.ctx, view, false)
		w.TextOrNull(column, definition)
	}
}

// writeTableStatistics has only row estimates to offer. Nothing is ever written or vacuumed here.
func writeTableStatistics(v *View, w *Writer) {
	for c := range each(v, classes) {
		if !c.holdsRows() || c.table.IsSystem() {
			continue
		}
		w.Row()
		for _, a := range w.attributes {
			if a.Type == value.Int8 {
				w.Int(a.Name, 0)
			}
		}
		w.OID("relid", c.oid).Text("schemaname", c.schema).Text("relname", c.name).Int("n_live_tup", int64(max(0, c.rows())))
	}
}

func writeColumnStatistics(v *View, w *Writer) {
	for c := range each(v, classes) {
		for _, a := range c.attributes {
			if a.Width > 0 {
				w.Row().Text("schemaname", c.schema).Text("tablename", c.name).Text("attname", a.Name).Bool("inherited", false).
					float("null_frac", a.NullFraction).count("avg_width", a.Width).float("n_distinct", a.Distinct)
			}
		}
	}
}
