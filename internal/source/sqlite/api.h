// The part of SQLite's C interface that the extensions use. The driver links the library, and does not export its header.
// SQLite never changes these, and only adds to the ends of the structures.

typedef struct sqlite3 sqlite3;
typedef struct sqlite3_context sqlite3_context;
typedef struct sqlite3_stmt sqlite3_stmt;
typedef struct sqlite3_value sqlite3_value;

enum { SQLITE_OK = 0, SQLITE_ERROR = 1, SQLITE_NOMEM = 7, SQLITE_READONLY = 8, SQLITE_ROW = 100, SQLITE_DONE = 101 };
enum { SQLITE_INTEGER = 1, SQLITE_FLOAT = 2 };
enum { SQLITE_UTF8 = 1, SQLITE_DETERMINISTIC = 0x800, SQLITE_INNOCUOUS = 0x200000 };
enum { SQLITE_INDEX_CONSTRAINT_EQ = 2, SQLITE_VTAB_INNOCUOUS = 2 };

typedef struct {
	const void *module;
	int references;
	char *error;
} sqlite3_vtab;

typedef struct {
	sqlite3_vtab *table;
} sqlite3_vtab_cursor;

typedef struct {
	int constraint_count;
	struct { int column; unsigned char op, usable; int offset; } *constraints;
	int order_count;
	void *order;
	struct { int argument; unsigned char omit; } *usage;
	int plan;
	char *plan_text;
	int frees_plan_text, is_ordered;
	double cost;
	long long rows;
} sqlite3_index_info;

typedef int connector(sqlite3 *, void *, int, char **, sqlite3_vtab **, char **);

typedef struct {
	int version;
	connector *create, *connect;
	int (*best_index)(sqlite3_vtab *, sqlite3_index_info *);
	int (*disconnect)(sqlite3_vtab *), (*destroy)(sqlite3_vtab *);
	int (*open)(sqlite3_vtab *, sqlite3_vtab_cursor **);
	int (*close)(sqlite3_vtab_cursor *);
	int (*filter)(sqlite3_vtab_cursor *, int, const char *, int, sqlite3_value **);
	int (*next)(sqlite3_vtab_cursor *), (*eof)(sqlite3_vtab_cursor *);
	int (*column)(sqlite3_vtab_cursor *, sqlite3_context *, int);
	int (*rowid)(sqlite3_vtab_cursor *, long long *);
	void *for_writing[10];
	int (*is_shadow_name)(const char *);
} sqlite3_module;

typedef void scalar(sqlite3_context *, int, sqlite3_value **);

int sqlite3_auto_extension(void (*)(void));
int sqlite3_create_function(sqlite3 *, const char *, int, int, void *, scalar *, scalar *, void (*)(sqlite3_context *));
int sqlite3_create_module(sqlite3 *, const char *, const sqlite3_module *, void *);
int sqlite3_declare_vtab(sqlite3 *, const char *);
int sqlite3_vtab_config(sqlite3 *, int, ...);

int sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int sqlite3_bind_value(sqlite3_stmt *, int, const sqlite3_value *);
int sqlite3_step(sqlite3_stmt *);
int sqlite3_reset(sqlite3_stmt *);
int sqlite3_finalize(sqlite3_stmt *);
long long sqlite3_column_int64(sqlite3_stmt *, int);
sqlite3_value *sqlite3_column_value(sqlite3_stmt *, int);

void *sqlite3_user_data(sqlite3_context *);
int sqlite3_value_numeric_type(sqlite3_value *);
double sqlite3_value_double(sqlite3_value *);
void sqlite3_result_double(sqlite3_context *, double);
void sqlite3_result_value(sqlite3_context *, sqlite3_value *);

const char *sqlite3_errmsg(sqlite3 *);
char *sqlite3_mprintf(const char *, ...);
int sqlite3_stricmp(const char *, const char *);
void sqlite3_free(void *);

// The extensions' entry points, which SQLite calls for each new connection.
int pgsmj_add_math(sqlite3 *, char **, const void *);
int pgsmj_add_fts5(sqlite3 *, char **, const void *);
