// A module that reads the rows of FTS5 tables, and does not search them. FTS5 keeps its rows in an ordinary table, so each cursor is
// a statement over that. fts5.go writes the statements.

#include <stdlib.h>

#include "_cgo_export.h"

enum plan { SCAN, LOOKUP, PLANS };

typedef struct {
	sqlite3_vtab base;
	sqlite3 *db;
	char *sql[PLANS]; // Each selects the rowid, and then the columns.
	int is_stepping;
} table;

typedef struct {
	sqlite3_vtab_cursor base;
	sqlite3_stmt *statements[PLANS], *current;
	int is_at_end;
} cursor;

static int fail(table *t, int status, const char *message) {
	sqlite3_free(t->base.error);
	t->base.error = sqlite3_mprintf("%s", message);
	return status;
}

static int disconnect(sqlite3_vtab *base) {
	table *t = (table *)base;
	free(t->sql[SCAN]);
	free(t->sql[LOOKUP]);
	free(t);
	return SQLITE_OK;
}

static int create(sqlite3 *db, void *data, int count, char **args, sqlite3_vtab **out, char **error) { return SQLITE_READONLY; }

static int connect(sqlite3 *db, void *data, int count, char **args, sqlite3_vtab **out, char **error) {
	table *t = calloc(1, sizeof *t);
	if (t == NULL) {
		return SQLITE_NOMEM;
	}
	char *declaration;
	pgsmjWriteFTS5(count, args, &declaration, &t->sql[SCAN], &t->sql[LOOKUP]);
	int status = sqlite3_declare_vtab(db, declaration);
	free(declaration);
	if (status != SQLITE_OK) {
		disconnect(&t->base);
		return status;
	}
	t->db = db;
	*out = &t->base;
	return sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
	const int rowid_column = -1;
	for (int i = 0; i < info->constraint_count; i++) {
		if (info->constraints[i].usable && info->constraints[i].column == rowid_column && info->constraints[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
			info->usage[i].argument = 1;
			info->plan = LOOKUP;
			info->cost = info->rows = 1;
			return SQLITE_OK;
		}
	}
	info->plan = SCAN;
	info->cost = info->rows = 1e6;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
	*out = calloc(1, sizeof(cursor));
	return *out == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
	cursor *c = (cursor *)base;
	sqlite3_finalize(c->statements[SCAN]);
	sqlite3_finalize(c->statements[LOOKUP]);
	free(c);
	return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base) {
	cursor *c = (cursor *)base;
	table *t = (table *)base->table;
	if (t->is_stepping) {
		return fail(t, SQLITE_ERROR, "an FTS5 table is its own content");
	}
	t->is_stepping = 1;
	int status = sqlite3_step(c->current);
	t->is_stepping = 0;
	c->is_at_end = status != SQLITE_ROW;
	return status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : fail(t, status, sqlite3_errmsg(t->db));
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count, sqlite3_value **args) {
	cursor *c = (cursor *)base;
	table *t = (table *)base->table;
	int status = SQLITE_OK;
	sqlite3_reset(c->current);
	if (c->statements[plan] == NULL) {
		status = sqlite3_prepare_v2(t->db, t->sql[plan], -1, &c->statements[plan], NULL);
	}
	c->current = c->statements[plan];
	if (status == SQLITE_OK && plan == LOOKUP) {
		status = sqlite3_bind_value(c->current, 1, args[0]);
	}
	return status == SQLITE_OK ? next(base) : fail(t, status, sqlite3_errmsg(t->db));
}

static int eof(sqlite3_vtab_cursor *base) { return ((cursor *)base)->is_at_end; }

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int i) {
	sqlite3_result_value(context, sqlite3_column_value(((cursor *)base)->current, 1 + i));
	return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, long long *out) {
	*out = sqlite3_column_int64(((cursor *)base)->current, 0);
	return SQLITE_OK;
}

// is_shadow_name marks the tables that hold the index, so that they are not listed.
static int is_shadow_name(const char *suffix) {
	static const char *const suffixes[] = {"config", "content", "data", "docsize", "idx"};
	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
		if (sqlite3_stricmp(suffix, suffixes[i]) == 0) {
			return 1;
		}
	}
	return 0;
}

static const sqlite3_module module = {
	.version = 3, .create = create, .connect = connect, .best_index = best_index, .disconnect = disconnect, .destroy = disconnect,
	.open = open_cursor, .close = close_cursor, .filter = filter, .next = next, .eof = eof, .column = column, .rowid = rowid,
	.is_shadow_name = is_shadow_name,
};

int pgsmj_add_fts5(sqlite3 *db, char **error, const void *api) { return sqlite3_create_module(db, "fts5", &module, NULL); }
