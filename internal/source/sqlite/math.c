// SQLite's math functions, as https://sqlite.org/lang_mathfunc.html defines them. An argument that is not a number gives NULL, and
// so does a result that is not.

#include <math.h>
#include <stddef.h>

#include "api.h"

static double degrees(double x) { return x * (180 / M_PI); }
static double radians(double x) { return x * (M_PI / 180); }
static double positive_ln(double x) { return x > 0 ? log(x) : NAN; }
static double positive_log2(double x) { return x > 0 ? log2(x) : NAN; }
static double positive_log10(double x) { return x > 0 ? log10(x) : NAN; }
static double log_to_base(double base, double x) { return base > 1 ? positive_ln(x) / log(base) : NAN; }

static int is_number(sqlite3_value *v) {
	int type = sqlite3_value_numeric_type(v);
	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void call_pi(sqlite3_context *context, int count, sqlite3_value **args) { sqlite3_result_double(context, M_PI); }

static void call_unary(sqlite3_context *context, int count, sqlite3_value **args) {
	double (*f)(double) = sqlite3_user_data(context);
	if (is_number(args[0])) {
		sqlite3_result_double(context, f(sqlite3_value_double(args[0])));
	}
}

static void call_binary(sqlite3_context *context, int count, sqlite3_value **args) {
	double (*f)(double, double) = sqlite3_user_data(context);
	if (is_number(args[0]) && is_number(args[1])) {
		sqlite3_result_double(context, f(sqlite3_value_double(args[0]), sqlite3_value_double(args[1])));
	}
}

// call_rounding leaves an integer as it is.
static void call_rounding(sqlite3_context *context, int count, sqlite3_value **args) {
	if (sqlite3_value_numeric_type(args[0]) == SQLITE_INTEGER) {
		sqlite3_result_value(context, args[0]);
	} else {
		call_unary(context, count, args);
	}
}

static const struct {
	const char *name;
	int count;
	scalar *call;
	void *f;
} functions[] = {
	{"pi", 0, call_pi, NULL}, {"degrees", 1, call_unary, degrees}, {"radians", 1, call_unary, radians},
	{"ceil", 1, call_rounding, ceil}, {"ceiling", 1, call_rounding, ceil}, {"floor", 1, call_rounding, floor}, {"trunc", 1, call_rounding, trunc},
	{"ln", 1, call_unary, positive_ln}, {"log2", 1, call_unary, positive_log2}, {"log10", 1, call_unary, positive_log10},
	{"log", 1, call_unary, positive_log10}, {"log", 2, call_binary, log_to_base},
	{"exp", 1, call_unary, exp}, {"sqrt", 1, call_unary, sqrt}, {"pow", 2, call_binary, pow}, {"power", 2, call_binary, pow},
	{"sin", 1, call_unary, sin}, {"cos", 1, call_unary, cos}, {"tan", 1, call_unary, tan},
	{"asin", 1, call_unary, asin}, {"acos", 1, call_unary, acos}, {"atan", 1, call_unary, atan}, {"atan2", 2, call_binary, atan2},
	{"sinh", 1, call_unary, sinh}, {"cosh", 1, call_unary, cosh}, {"tanh", 1, call_unary, tanh},
	{"asinh", 1, call_unary, asinh}, {"acosh", 1, call_unary, acosh}, {"atanh", 1, call_unary, atanh},
	{"mod", 2, call_binary, fmod},
};

int pgsmj_add_math(sqlite3 *db, char **error, const void *api) {
	const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
	int status = SQLITE_OK;
	for (size_t i = 0; i < sizeof functions / sizeof *functions && status == SQLITE_OK; i++) {
		status = sqlite3_create_function(db, functions[i].name, functions[i].count, flags, functions[i].f, functions[i].call, NULL, NULL);
	}
	return status;
}
