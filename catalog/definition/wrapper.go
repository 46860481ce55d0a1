package definition

import (
	"maps"
	"slices"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// The foreign-data wrappers, one for each kind of source.
const (
	PostgresWrapper = "postgres_fdw"
	MySQLWrapper    = "mysql_fdw"
	SQLiteWrapper   = "sqlite_fdw"
)

// DatabaseOption names the one database that a MySQL server reads, and FileOption an SQLite server's file.
const (
	DatabaseOption = "dbname"
	FileOption     = "database"
)

// wrapper has the options of an extension, by where they may be given.
type wrapper struct{ server, mapping, imports optionTable }

var wrappers = map[string]wrapper{
	PostgresWrapper: {
		server: newOptionTable(map[optionKind]string{
			connectionOption: `host hostaddr port dbname connect_timeout options application_name target_session_attrs
				load_balance_hosts keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslmode
				sslnegotiation sslsni sslcompression channel_binding require_auth gssencmode gsslib gssdelegation krbsrvname`,
			localFileOption:   "service passfile sslcert sslkey sslrootcert sslcrl sslcrldir",
			unsupportedOption: "requirepeer sslcertmode ssl_min_protocol_version ssl_max_protocol_version",
			textOption:        "extensions",
			booleanOption: `use_remote_estimate updatable truncatable async_capable parallel_commit parallel_abort
				keep_connections`,
			costOption:     "fdw_startup_cost fdw_tuple_cost",
			sizeOption:     "fetch_size batch_size",
			samplingOption: "analyze_sampling",
		}),
		mapping: newOptionTable(map[optionKind]string{
			connectionOption: "user password",
			localFileOption:  "sslcert sslkey sslpassword",
			booleanOption:    PasswordRequired,
		}),
		imports: newOptionTable(map[optionKind]string{
			booleanOption: "import_collate import_default import_generated import_not_null",
		}),
	},
	MySQLWrapper: {
		server: newOptionTable(map[optionKind]string{
			connectionOption:  "host port dbname sslmode connect_timeout",
			localFileOption:   "ssl_key ssl_cert ssl_ca ssl_capath mysql_default_file socket sslcert sslkey sslrootcert",
			unsupportedOption: "init_command ssl_cipher",
			textOption:        "character_set sql_mode",
			booleanOption:     "secure_auth use_remote_estimate reconnect truncatable",
			sizeOption:        "fetch_size",
		}),
		mapping: newOptionTable(map[optionKind]string{
			connectionOption: "username user password",
			booleanOption:    PasswordRequired,
		}),
		imports: newOptionTable(map[optionKind]string{booleanOption: "import_enum_as_text"}),
	},
	SQLiteWrapper: {
		server: newOptionTable(map[optionKind]string{
			connectionOption: FileOption,
			booleanOption:    "updatable truncatable keep_connections force_readonly",
			sizeOption:       "batch_size",
		}),
	},
}

// IsWrapper reports whether pgsmj has a foreign-data wrapper.
func IsWrapper(name string) bool {
	_, found := wrappers[name]
	return found
}

func noWrapper(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `foreign-data wrapper "%s" does not exist`, name).
		WithHint("pgsmj has %s.", strings.Join(slices.Sorted(maps.Keys(wrappers)), ", "))
}

// CheckImportOptions checks the options of IMPORT FOREIGN SCHEMA. All the wrappers take postgres_fdw's.
func CheckImportOptions(wrapperName string, options []OptionChange) error {
	valid := maps.Clone(wrappers[PostgresWrapper].imports)
	maps.Copy(valid, wrappers[wrapperName].imports)
	_, err := valid.change(nil, options)
	return err
}
