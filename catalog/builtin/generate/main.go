// Command generate writes package builtin's tables from a throwaway PostgreSQL server. Set PG_BIN to the programs of
// the version that pgsmj reports.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/dev/pgcluster"
)

const wantedVersion = "17."

// usable is the types that are kept. The catalogs' own row types are not, and neither is anything that mentions one.
const usable = `(SELECT t.oid FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid
	WHERE t.oid < 10000 AND t.typrelid = 0 AND coalesce(e.typrelid, 0) = 0)`

func typeName(oid string) string { return "(SELECT typname FROM pg_type WHERE oid = " + oid + ")" }

func typeNames(oids string) string {
	return "(SELECT string_agg(" + typeName("a.id") + ", ' ' ORDER BY n) FROM unnest(" + oids + ") WITH ORDINALITY a(id, n))"
}

// flags returns a column with a letter for each condition that holds. Each is given as the letter, a space and the SQL.
func flags(conditions ...string) string {
	cases := lists.Map(conditions, func(c string) string { return fmt.Sprintf("CASE WHEN %s THEN '%s' END", c[2:], c[:1]) })
	return "nullif(concat(" + strings.Join(cases, ", ") + "), '') AS flags"
}

var tables = map[string]string{
	"types.csv": `SELECT oid, typname AS name, format_type(oid, NULL) AS sql_name, typlen AS size, typcategory AS category,
		` + flags("p typispreferred", "c typcollation <> 0") + `,
		` + typeName(`coalesce(
			(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid),
			(SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid),
			CASE WHEN t.typsubscript = 'array_subscript_handler'::regproc THEN t.typelem END)`) + ` AS element,
		` + typeName("t.typarray") + ` AS array,
		typtype AS kind, typbyval AS by_value, typalign AS alignment, typstorage AS storage,
		concat_ws(' ', typinput::oid, typoutput::oid, typreceive::oid, typsend::oid, typmodin::oid, typmodout::oid,
			typsubscript::oid) AS functions
		FROM pg_type t WHERE oid IN ` + usable + ` ORDER BY oid`,

	"casts.csv": `SELECT ` + typeName("castsource") + ` AS source, ` + typeName("casttarget") + ` AS target,
		castcontext AS context, castmethod AS method, nullif(castfunc, 0) AS function
		FROM pg_cast ORDER BY castsource, casttarget`,

	"functions.csv": `SELECT p.oid, proname AS name, prokind AS kind, ` + typeNames("proargtypes::oid[]") + ` AS args,
		` + typeName("prorettype") + ` AS result, ` + typeName("provariadic") + ` AS variadic, provolatile AS volatility,
		` + flags("s proisstrict", "r proretset", "l proleakproof", "o aggkind = 'o'", "h aggkind = 'h'") + `,
		(SELECT string_agg(name, ' ' ORDER BY n) FROM unnest(proargnames, proargmodes) WITH ORDINALITY a(name, mode, n)
			WHERE coalesce(mode, 'i') IN ('i', 'v') AND name <> '') AS arg_names,
		pg_get_expr(proargdefaults, 0) AS defaults,
		(SELECT string_agg(name || ':' || ` + typeName("a.id") + `, ' ' ORDER BY n)
			FROM unnest(proargnames, proargmodes, proallargtypes) WITH ORDINALITY a(name, mode, id, n)
			WHERE mode IN ('o', 't')) AS outputs
		FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid
		WHERE pronamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
			AND proargtypes::oid[] || prorettype || proallargtypes <@ ARRAY` + usable + ` ORDER BY p.oid`,

	"operators.csv": `SELECT oprname AS name, ` + typeNames("array_remove(ARRAY[oprleft, oprright], 0)") + ` AS args,
		` + typeName("oprresult") + ` AS result, oprcode::oid AS function,
		` + flags("e oprcanmerge AND oprname = '='") + ` FROM pg_operator ORDER BY oid`,

	// A domain of information_schema is given as its base type and modifier. An asterisk marks a column that is NOT NULL.
	"relations.csv": `SELECT c.oid, relnamespace::regnamespace AS schema, relname AS name, relkind AS kind,
		string_agg(attname || ':' || ` + typeName("coalesce(nullif(t.typbasetype, 0), t.oid)") + `
			|| coalesce(':' || nullif(t.typtypmod, -1), '') || CASE WHEN attnotnull THEN '*' ELSE '' END, ' ' ORDER BY attnum) AS columns
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
		WHERE relkind IN ('r', 'v') AND relname !~ '^_' AND attnum > 0 AND atttypid NOT IN (
			SELECT typarray FROM pg_type WHERE typrelid <> 0)
		GROUP BY c.oid ORDER BY c.oid`,

	"keywords.csv": `SELECT word, catcode AS category, barelabel AS bare_label FROM pg_get_keywords()`,
}

func main() {
	if err := generate(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context) (err error) {
	cluster, err := pgcluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	conn, err := pgconn.Connect(ctx, cluster.URL("postgres"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	if version := conn.ParameterStatus("server_version"); !strings.HasPrefix(version, wantedVersion) {
		return fmt.Errorf("found PostgreSQL %s; set PG_BIN to the programs of %sx", version, wantedVersion)
	}
	for file, query := range tables {
		var table bytes.Buffer
		if _, err := conn.CopyTo(ctx, &table, "COPY ("+query+") TO STDOUT (FORMAT csv, HEADER)"); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if err := os.WriteFile(file, table.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}
