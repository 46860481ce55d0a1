package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// stableFunctions depend only on their arguments and on settings for reading and writing values. Other stable functions,
// such as current_setting and table_to_xml, would answer for the source rather than for pgsmj, or expose it. So would
// the input functions that take a type's OID, such as array_in.
var stableFunctions = strings.Fields(`
	= <> < <= > >= + - || @@
	date time timetz timestamp timestamptz timezone date_part date_trunc date_add date_subtract extract overlaps age
	make_timestamptz in_range generate_series timestamptz_pl_interval timestamptz_mi_interval interval_pl_timestamptz
	to_char to_date to_number to_timestamp money numeric
	concat concat_ws format array_to_string quote_literal quote_nullable anytextcat textanycat
	convert convert_from convert_to length xml xml_is_well_formed
	enum_first enum_last enum_range
	to_json to_jsonb array_to_json row_to_json json_build_array json_build_object jsonb_build_array jsonb_build_object
	json_agg json_agg_strict jsonb_agg jsonb_agg_strict
	json_object_agg json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict
	json_populate_record json_populate_recordset json_to_record json_to_recordset
	jsonb_populate_record jsonb_populate_record_valid jsonb_populate_recordset jsonb_to_record jsonb_to_recordset
	jsonb_path_exists_tz jsonb_path_match_tz jsonb_path_query_tz jsonb_path_query_array_tz jsonb_path_query_first_tz
	to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery json_to_tsvector jsonb_to_tsvector
	ts_headline ts_match_tq ts_match_tt
	cash_in cash_out date_in date_out time_in timetz_in timestamp_in timestamp_out timestamptz_in timestamptz_out
	interval_in interval_out xml_in array_out range_out multirange_out record_out enum_out
	textsend varcharsend bpcharsend namesend xml_send enum_send range_send multirange_send`)

// chanceFunctions are volatile, but read and change nothing of the source's.
var chanceFunctions = []string{"random", "random_normal", "gen_random_uuid", "array_sample", "array_shuffle"}

var (
	errNoFunction = errors.New("does not have it")
	errEncoding   = errors.New("does not have the encoding UTF8")
	errExposes    = errors.New("is not asked, because the answer could depend on that server's own state")
)

// forbids is the one gate for every function, operator and cast that is sent to a source. It returns why f may not be.
func (d *dialect) forbids(f *algebra.Function) error {
	own, isOwn := d.ownFunctions[f]
	switch {
	case !isOwn && !d.functions[f.OID]:
		return errNoFunction
	case namesObjects(f.Result) || slices.ContainsFunc(f.Args, namesObjects) || !isOwn && !isHarmless(f):
		return errExposes
	case f.Name == "chr" && !d.utf8:
		return errEncoding
	case f.Extension == "citext" && !d.sharesDefault: // It folds case by the database's collation, whatever COLLATE says.
		return errors.New("has another default collation")
	case isOwn && f.Volatility == algebra.Volatile:
		return errors.New("declares it VOLATILE, so it could change something")
	case isOwn && f.Volatility == algebra.Stable && !own.listed:
		return fmt.Errorf("declares it STABLE, so it is called only if pgsmj is started with --allow-function %s.%s", d.source, own.code)
	}
	return nil
}

func isHarmless(f *algebra.Function) bool {
	switch {
	case strings.HasPrefix(f.Name, "pg_"):
		return f.Name == "pg_size_pretty" || f.Name == "pg_size_bytes" || strings.HasPrefix(f.Name, "pg_lsn")
	case f.Name == "satisfies_hash_partition": // It is marked immutable, but looks a table up.
		return false
	case f.Name == "age" && len(f.Args) == 1: // It counts from the source's present date or transaction.
		return false
	case f.Volatility == algebra.Stable:
		return slices.Contains(stableFunctions, f.Name)
	}
	return f.Volatility == algebra.Immutable || slices.Contains(chanceFunctions, f.Name)
}

// namesObjects reports whether a type's values refer to the catalog of the server that reads them.
func namesObjects(t *value.Type) bool {
	name := strings.TrimPrefix(t.Name, "_")
	return t.OID < value.FirstUserOID && (name == "aclitem" || strings.HasPrefix(name, "reg") && name != "regconfig")
}
