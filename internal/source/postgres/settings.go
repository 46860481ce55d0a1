package postgres

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/value"
)

// catalogFirst keeps what a role has put before pg_catalog on its search path from hiding the built-in operators, some of which SQL
// has no way to qualify. The rest of the path stays, since the source's own functions may rely on it. It takes a snapshot, and
// returns no row.
const catalogFirst = `SELECT WHERE NOT ` + isCatalogFirst + `
  AND pg_catalog.set_config('search_path', pg_catalog.rtrim(
    pg_catalog.textcat('pg_catalog,', pg_catalog.current_setting('search_path')), ', '), true) IS NULL;`

const isCatalogFirst = `pg_catalog.nameeq((pg_catalog.current_schemas(true))[1], 'pg_catalog')`

// isCatalogNotLater is a stricter isCatalogFirst, which leaves a query free to use parallel workers. current_schemas does not.
const isCatalogNotLater = `pg_catalog.texticnlike(pg_catalog.current_setting('search_path'), '%,%pg_catalog%')`

// catalogLater matches the search paths that fail isCatalogNotLater.
var catalogLater = regexp.MustCompile(`(?is),.*pg.catalog`)

// setCommands passes on the settings that the text of values, and a view's or filter's results, depend on.
func (s *Source) setCommands(v *value.Settings, lockTimeout time.Duration) string {
	settings := [][2]string{
		{"TimeZone", s.zoneName(v.Zone)},
		{"DateStyle", [...]string{"ISO", "SQL", "Postgres", "German"}[v.DateStyle] + [...]string{",MDY", ",DMY", ",YMD"}[v.DateOrder]},
		{"IntervalStyle", [...]string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}[v.IntervalStyle]},
		{"extra_float_digits", strconv.Itoa(v.ExtraFloatDigits)},
		{"bytea_output", [...]string{"hex", "escape"}[value.Truth(v.ByteaEscape)]},
		// A session cannot change these. Fixing them also lets one source read the money that another wrote.
		{"lc_monetary", s.Monetary()}, {"lc_numeric", "C"}, {"lc_time", "C"}, {"xmloption", "content"}, {"xmlbinary", "base64"},
	}
	if lockTimeout > 0 {
		settings = append(settings, [2]string{"lock_timeout", strconv.FormatInt(lockTimeout.Milliseconds(), 10)})
	}
	var script strings.Builder
	for _, setting := range settings {
		script.WriteString("SET LOCAL " + setting[0] + " = " + literal(setting[1]) + ";")
	}
	return script.String()
}
