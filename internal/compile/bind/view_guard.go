package bind

// A view runs in its reader's session, with the reader's rights, but its owner wrote it. These checks keep the owner from using
// either: the view can only turn what the reader may read into rows for the reader.

import (
	"slices"
	"strings"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// inertFunctions are volatile, and yet do nothing that another session could notice. Any other is assumed to have side effects.
var inertFunctions = strings.Fields(`
	random random_normal gen_random_uuid array_sample array_shuffle clock_timestamp timeofday
	pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size
	pg_partition_ancestors pg_partition_tree pg_is_in_recovery`)

// sessionRelations show a session's settings or statements, or with an administrator's rights those of all sessions.
var sessionRelations = []string{"pg_settings", "pg_prepared_statements", "pg_cursors", "pg_stat_activity", "pg_stat_progress_query"}

// guardCall refuses a function with a side effect in another user's view, and one that reads the session's settings unless that
// user is an administrator.
func (b *binder) guardCall(f *algebra.Function) {
	switch name := f.NativeName(); {
	case f.Volatility == algebra.Volatile && !slices.Contains(inertFunctions, name):
		b.refuseWithin(b.isAnothers, "function "+name)
	case name == "current_setting":
		b.refuseWithin(b.isUntrusted, "function "+name)
	}
}

// guardTable refuses a relation that describes sessions in another ordinary user's view.
func (b *binder) guardTable(table *algebra.Table) {
	if table.IsSystem() && slices.Contains(sessionRelations, table.Name) {
		b.refuseWithin(b.isUntrusted, "view "+table.Name)
	}
}

func (b *binder) isAnothers(view *definition.Relation) bool {
	return view.Owner != b.Catalog.User() && !b.Catalog.Accounts().IsOpen()
}

func (b *binder) isUntrusted(view *definition.Relation) bool {
	return !b.Catalog.Accounts().Trusts(b.Catalog.User(), view.Owner)
}

// refuseWithin fails if any of the views that are being expanded is barred. A draft is never run, so there nothing is.
func (b *binder) refuseWithin(isBarred func(*definition.Relation) bool, what string) {
	if view := lists.Find(b.views.open, isBarred); view != nil && b.views.draft == nil {
		fail(pgerr.New(pgerr.InsufficientPrivilege, "permission denied for %s within another user's view", what).
			WithDetail(`The %s belongs to user "%s", and may not use its reader's session.`, view.Object(), view.Owner))
	}
}

// guardInput refuses an ordinary user's view that has taken the name of another view's input since that was made.
func (b *binder) guardInput(view *definition.Relation, input definition.Input) {
	found := b.Catalog.Defined().Relations[input.Key]
	if found != nil && found.View != nil && found.Owner != input.Owner && !b.Catalog.Accounts().Trusts(view.Owner, found.Owner) {
		fail(pgerr.New(pgerr.InsufficientPrivilege, `%s.%s is now a view of user "%s", and not what it was made to read`,
			input.Schema, input.Name, found.Owner).WithHint("Drop one of the two views."))
	}
}

// guardRefresh refuses another ordinary user's view that has changed below the materialized view that is being filled. Its
// owner could otherwise have any rows that the materialized view's owner may read stored where they are granted.
func (b *binder) guardRefresh(view *definition.Relation) {
	if len(b.views.open) == 0 {
		return
	}
	filled := b.views.open[0]
	if filled.Stored != nil && b.isUntrusted(view) && !slices.Contains(filled.Stored.Digests, view.Digest()) {
		fail(pgerr.New(pgerr.InsufficientPrivilege, `%s belongs to user "%s", and is not as it was when %s was made`,
			view.Object(), view.Owner, filled.Object()).
			WithHint("Check what the view now reads. Then drop the materialized view and create it again."))
	}
}
