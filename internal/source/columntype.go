package source

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/value"
)

// ColumnType says to read a column as a type of the operator's choice.
type ColumnType struct {
	Table, Column string
	Type          *value.Type
	// Precision and Scale are those of a numeric. Precision is 0 if it has none.
	Precision, Scale int32
}

// columnTypes has the types that a column can be read as.
var columnTypes = map[string]*value.Type{
	"text": value.Text, "bytea": value.Bytea, "boolean": value.Bool, "uuid": value.UUID, "json": value.JSON, "jsonb": value.JSONB,
	"smallint": value.Int2, "integer": value.Int4, "bigint": value.Int8,
	"numeric": value.Numeric, "real": value.Float4, "double precision": value.Float8,
	"date": value.Date, "time": value.Time, "timestamp": value.Timestamp, "timestamptz": value.TimestampTZ, "interval": value.Interval,
}

var typeAliases = map[string]string{
	"varchar": "text", "character varying": "text", "bool": "boolean", "int2": "smallint", "int": "integer", "int4": "integer", "int8": "bigint",
	"decimal": "numeric", "float4": "real", "float": "double precision", "float8": "double precision",
	"time without time zone": "time", "timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

const maxNumericPrecision = 1000

var boundedNumeric = regexp.MustCompile(`^(?:numeric|decimal) ?\( ?(\d{1,4}) ?(?:, ?(\d{1,4}) ?)?\)$`)

// ParseColumnType reads source.table.column=type. A name that holds a dot is in double quotes.
func ParseColumnType(text string) (source string, parsed ColumnType, err error) {
	equals := strings.LastIndexByte(text, '=')
	path := csv.NewReader(strings.NewReader(strings.TrimSpace(text[:max(0, equals)])))
	path.Comma = '.'
	names, err := path.Read()
	if err != nil || len(names) != 3 || slices.Contains(names, "") {
		return "", parsed, fmt.Errorf("%q is not a source's table's column and a type, such as app.devices.seen=text", text)
	}
	parsed = ColumnType{Table: names[1], Column: names[2]}
	err = parsed.setType(strings.Join(strings.Fields(strings.ToLower(text[equals+1:])), " "))
	return names[0], parsed, err
}

func (c *ColumnType) setType(name string) error {
	if bounds := boundedNumeric.FindStringSubmatch(name); bounds != nil {
		precision, _ := strconv.Atoi(bounds[1])
		scale, _ := strconv.Atoi(bounds[2]) // 0 if there is none
		if precision < 1 || precision > maxNumericPrecision || scale > precision {
			return fmt.Errorf("%s must have a precision from 1 to %d, and no greater a scale", name, maxNumericPrecision)
		}
		c.Type, c.Precision, c.Scale = value.Numeric, int32(precision), int32(scale)
		return nil
	}
	c.Type = columnTypes[cmp.Or(typeAliases[name], name)]
	if c.Type == nil {
		return fmt.Errorf("a column cannot be read as %q; the types are numeric(p,s), %s", name, strings.Join(slices.Sorted(maps.Keys(columnTypes)), ", "))
	}
	return nil
}

// Typmod returns the type's modifier.
func (c ColumnType) Typmod() int32 {
	const header = 4
	if c.Precision == 0 {
		return value.NoTypmod
	}
	return (c.Precision<<16 | c.Scale) + header
}

// ColumnPath writes a column's name as ParseColumnType reads it.
func ColumnPath(source, table, column string) string {
	names := []string{source, table, column}
	for i, name := range names {
		if strings.ContainsAny(name, `."`) {
			names[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(names, ".")
}
