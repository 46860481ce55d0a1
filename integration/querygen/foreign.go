package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// Foreign is the tables of a source that is not PostgreSQL.
type Foreign struct {
	Script    string // in its own dialect
	Reference string // makes in PostgreSQL what pgsmj should present
}

// counterpart is a column of a foreign kind, and the PostgreSQL column that it stands for.
type counterpart struct {
	typ, declared string
	natives       []string
	// spell writes a value in the foreign dialect, or returns "" if the column cannot hold it.
	spell func(value string) string
}

func except(unfit ...string) func(string) string {
	return func(value string) string {
		if slices.Contains(unfit, value) {
			return ""
		}
		return quote(value)
	}
}

func among(fit ...string) func(string) string {
	return func(value string) string {
		if slices.Contains(fit, value) {
			return quote(value)
		}
		return ""
	}
}

// zeroDate is MySQL's, which reads as NULL even in a column that is NOT NULL.
const zeroDate = "'0000-00-00'"

func only(spellings map[string]string, others func(string) string) func(string) string {
	return func(value string) string {
		if spelling, found := spellings[value]; found {
			return spelling
		}
		return others(value)
	}
}

var (
	finite     = except("NaN", "Infinity", "-Infinity", "-0")
	truth      = only(map[string]string{"true": "1", "false": "0"}, nil)
	blob       = func(value string) string { return "x'" + value[2:] + "'" }
	zeroDates  = only(map[string]string{"-infinity": zeroDate}, except("infinity", "0044-03-15 BC"))
	inUTC      = strings.NewReplacer("00:00-05", "05:00", "05:30+05:30", "00:00", "+00", "")
	caseBlind  = []string{" COLLATE utf8mb4_general_ci", " COLLATE utf8mb4_unicode_520_nopad_ci", " COLLATE utf8mb4_bin", " CHARSET utf8mb3"}
	mysqlWords = func(kind string) (natives []string) {
		for _, collation := range caseBlind {
			natives = append(natives, kind+collation)
		}
		return natives
	}
)

// The first of each kind's counterparts is for the columns that every table starts with.
var mysqlColumns = []counterpart{
	{"integer", "integer", []string{"int"}, quote},
	{"integer", "integer", []string{"smallint unsigned", "mediumint unsigned"}, except("-1", "2147483647", "-2147483648")},
	{"smallint", "smallint", []string{"tinyint", "tinyint(1)"}, except("32767", "-32768")},
	{"bigint", "bigint", []string{"bigint"}, quote},
	{"numeric", "numeric(20,0)", []string{"bigint unsigned"}, except("-1", "NaN", "Infinity", "-Infinity", "0.00000000000000000000001")},
	{"numeric", "numeric(26,2)", []string{"decimal(26,2)"}, finite},
	{"numeric", "numeric(60,25)", []string{"decimal(60,25)"}, finite},
	{"real", "real", []string{"float"}, finite},
	{"float8", "float8", []string{"double"}, finite},
	{"text", "text", mysqlWords("text"), quote},
	// The labels are declared in the order that every collation gives them, so that text can stand for an enum.
	{"text", "text", []string{"enum('', '10', '9', 'a', 'b') CHARSET latin1", "enum('', '10', '9', 'a', 'b', 'c')"}, among("", "10", "9", "a", "b")},
	{"text", "text", []string{"enum('10', '9', 'a', 'ab', 'b')"}, among("10", "9", "a", "ab", "b")},
	{"text", "varchar(8)", mysqlWords("varchar(8)"), quote},
	{"text", "varchar(8)", []string{"varchar(8) CHARSET latin1"}, except("日本")},
	{"bpchar", "char(4)", mysqlWords("char(4)"), quote},
	{"boolean", "boolean", []string{"bit(1)"}, truth},
	{"date", "date", []string{"date"}, zeroDates},
	{"timestamp", "timestamp(6)", []string{"datetime(6)"}, zeroDates},
	{"timestamptz", "timestamptz(0)", []string{"timestamp"}, func(value string) string { return zeroDates(inUTC.Replace(value)) }},
	{"uuid", "uuid", []string{"uuid"}, except("ffffffff-ffff-ffff-ffff-ffffffffffff")},
	{"bytea", "bytea", []string{"varbinary(8)"}, blob},
}

var sqliteColumns = []counterpart{
	{"bigint", "bigint", []string{"INTEGER", "INT"}, quote},
	{"numeric", "numeric", []string{"NUMERIC"}, except("1.0", "1.50", "0.00", "9223372036854775808")},
	{"float8", "float8", []string{"REAL"}, only(map[string]string{"Infinity": "9e999", "-Infinity": "-9e999"}, except("-0"))},
	{"text", "text", []string{"TEXT", "VARCHAR(3)", "TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM", ""}, quote},
	{"boolean", "boolean", []string{"BOOLEAN"}, truth},
	{"date", "date", []string{"DATE"}, except("0044-03-15 BC")},
	{"timestamp", "timestamp", []string{"DATETIME"}, quote},
	{"timestamptz", "timestamptz", []string{"TIMESTAMPTZ"}, quote},
	{"uuid", "uuid", []string{"UUID"}, quote},
	{"bytea", "bytea", []string{"BLOB"}, blob},
}

// addTable is newTable for a foreign source. It has indexes, where a source is likeliest to compare in a way of its own.
func (f *Foreign) addTable(d roller, shape tableShape, kind []counterpart) source {
	name, rows := shape.name, shape.rows
	table := source{sql: name, rows: max(rows, 1)}
	usable := slices.DeleteFunc(slices.Clone(kind), func(c counterpart) bool { return !slices.Contains(shape.palette, typeNamed(c.typ)) })
	var natives, references []string
	var indexes string
	nativeRows, referenceRows := make([][]string, rows), make([][]string, rows)
	for i, c := range []counterpart{kind[0], kind[0], pick(d, usable...), pick(d, usable...), pick(d, usable...), pick(d, usable...), pick(d, kind...)} {
		column := expr{name: string(rune('i' + i)), typ: typeNamed(c.typ)}
		if c.declared != c.typ {
			column.spelling = unique
		}
		isKey, nulls, native, constraint := i == 0 && shape.hasKey, pick(d, 0, 10, 20, 20, 50), pick(d, c.natives...), " NULL"
		if isKey {
			constraint = " NOT NULL PRIMARY KEY"
		} else if nulls == 0 {
			constraint = " NOT NULL"
		}
		if d.chance(50) && !strings.HasPrefix(native, "text") {
			indexes += fmt.Sprintf("CREATE INDEX %[1]s_%[2]s ON %[1]s (%[2]s);\n", name, column.name)
		}
		for row := range rows {
			value := column.typ.value(d)
			for c.spell(value) == "" {
				value = column.typ.value(d)
			}
			spelled, reference := c.spell(value), quote(value)
			switch {
			case isKey:
				spelled, reference = fmt.Sprint(row), fmt.Sprint(row)
			case d.chance(nulls):
				spelled, reference = "NULL", "NULL"
			case spelled == zeroDate:
				reference = "NULL"
			}
			nativeRows[row], referenceRows[row] = append(nativeRows[row], spelled), append(referenceRows[row], reference)
		}
		table.columns = append(table.columns, column)
		natives = append(natives, column.name+" "+native+constraint)
		if slices.ContainsFunc(nativeRows, func(row []string) bool { return row[i] == zeroDate }) {
			constraint = " NULL"
		}
		references = append(references, column.name+" "+c.declared+constraint)
	}
	f.Script += tableScript(name, natives, nativeRows) + indexes
	f.Reference += tableScript(name, references, referenceRows)
	return table
}
