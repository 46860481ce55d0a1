package engine

import (
	"pgsmj/catalog"
	"pgsmj/catalog/system"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
)

// Setting is a row of pg_settings.
type Setting struct {
	Name, Description, Context, Kind, Source string
	Value, Default, Reset, Unit              string
	Choices                                  []string
}

// see returns a catalog as the statement sees it, and has the statement's values name their objects by it.
func (o *Options) see(current *catalog.Catalog) *system.View {
	view := &system.View{Catalog: current, Path: o.path(), User: o.User}
	view.Path.Schemas = current.SearchPath(o.SearchPath)
	view.ParseType = func(name string) (*value.Type, int32, error) {
		return bind.TypeNamed(name, bind.Env{Catalog: current, Path: view.Path})
	}
	o.Values.Objects = view
	return view
}

// sessionTables writes the system relations that describe sessions, as one statement may see them.
type sessionTables struct {
	engine  *Engine
	options *Options
	view    *system.View
}

func (t sessionTables) write(relation string, w *system.Writer) {
	switch relation {
	case "pg_stat_activity":
		for _, a := range t.engine.Activity() {
			t.writeActivity(w, &a)
		}
	case "pg_stat_progress_query":
		for _, a := range t.engine.Activity() {
			t.writeProgress(w, &a)
		}
	case "pg_prepared_statements":
		for _, s := range t.options.Statements() {
			w.Row().Text("name", s.Name).Text("statement", s.Source).Int("prepare_time", s.Prepared).Bool("from_sql", s.FromSQL).
				List("parameter_types", system.Numbers(s.Params)).Int("generic_plans", 0).Int("custom_plans", s.Plans)
			if s.Results != nil {
				w.List("result_types", system.Numbers(s.Results))
			}
		}
	case "pg_cursors":
		for _, c := range t.options.Cursors() {
			w.Row().Text("name", c.Name).Text("statement", c.Source).Int("creation_time", c.Created).
				Bool("is_holdable", c.Holdable).Bool("is_binary", c.Binary).Bool("is_scrollable", c.Scrollable)
		}
	case "pg_settings":
		for _, s := range t.options.Settings() {
			w.Row().Text("name", s.Name).Text("setting", s.Value).TextOrNull("unit", s.Unit).Text("short_desc", s.Description).
				Text("category", "pgsmj").Text("context", s.Context).Text("vartype", s.Kind).Text("source", s.Source).
				Text("boot_val", s.Default).Text("reset_val", s.Reset).Bool("pending_restart", false).
				Array("enumvals", system.Texts(s.Choices))
		}
	}
}

// writeActivity shows of another user's session only that it exists, as PostgreSQL does.
func (t sessionTables) writeActivity(w *system.Writer, a *Activity) {
	view := t.view
	w.Row().OID("datid", view.DatabaseOID()).Text("datname", a.Database).Int("pid", int64(a.PID)).OID("usesysid", view.RoleOID(a.User)).
		Text("usename", a.User).Text("application_name", a.ApplicationName)
	if !t.options.Backend.oversees(a.User) {
		w.Text("query", "<insufficient privilege>")
		return
	}
	w.Text("state", string(a.State)).Text("query", a.Query).Text("backend_type", "client backend")
	if len(a.Queries) > 0 && a.State == Active {
		w.Text("wait_event_type", "Extension").Text("wait_event", string(a.Queries[len(a.Queries)-1].Phase))
	}
	if a.Client.IsValid() {
		w.Text("client_addr", a.Client.Addr().Unmap().WithZone("").String()).Int("client_port", int64(a.Client.Port()))
	}
	for column, time := range map[string]int64{
		"backend_start": a.BackendStart, "xact_start": a.TransactionStart, "query_start": a.QueryStart, "state_change": a.StateChange,
	} {
		if time != 0 {
			w.Int(column, time)
		}
	}
}

func (t sessionTables) writeProgress(w *system.Writer, a *Activity) {
	if !t.options.Backend.oversees(a.User) {
		return
	}
	for _, p := range a.Queries {
		w.Row().Int("pid", int64(a.PID)).Text("usename", a.User).Int("query_start", p.Started).Text("phase", string(p.Phase)).
			Int("rows_read", p.RowsRead).Int("rows_expected", p.RowsExpected).Int("bytes_spilled", p.BytesSpilled).Int("rows_sent", p.RowsSent)
	}
}
