package mysql

import (
	"database/sql/driver"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/source/adapter"
)

const (
	// A DECIMAL has at most so many digits, and so many of them after the point. A sum may need 22 more than its terms have.
	maxPrecision, maxScale, sumDigits = 65, 30, 22
	// typmodHeader is what PostgreSQL adds to the modifiers of strings and numerics.
	typmodHeader = 4
)

// declarationForm matches a column's type, followed by its collation if it has one: "decimal(10,2) unsigned".
var declarationForm = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:,(\d+))?\))?`)

// integers has the least type that holds all of a signed integer's values, and of an unsigned one's.
var integers = map[string][2]*value.Type{
	"tinyint": {value.Int2, value.Int2}, "smallint": {value.Int2, value.Int4}, "mediumint": {value.Int4, value.Int4},
	"int": {value.Int4, value.Int8}, "bigint": {value.Int8, value.Numeric},
}

func numericTypmod(precision, scale int) int32 { return int32(precision<<16|scale) + typmodHeader }

// inComputedTable starts the declarations of a view's columns, and of a table's that has virtual ones.
const inComputedTable = "computed "

func (*flavor) Column(name, declaration string) adapter.Column {
	declaration, isComputed := strings.CutPrefix(declaration, inComputedTable)
	c := column(adapter.QuoteName(name), declaration, isComputed)
	if isComputed { // Its table is read in another time zone than others are, and a view's enum may be no more than its text.
		c.KeyKind, c.Position = "", ""
	}
	return c
}

func column(name, declaration string, isComputed bool) adapter.Column {
	parts := declarationForm.FindStringSubmatch(declaration)
	size, _ := strconv.Atoi(parts[2]) // 0 if there is none
	scale, _ := strconv.Atoi(parts[3])
	// IS NULL is true of some zero dates, and of others not.
	c := adapter.Column{Typmod: value.NoTypmod, Fetch: name, Operand: name, IsNull: name + " <=> NULL", Fidelity: adapter.Exact}
	computed := func(suffix string) { c.Fetch, c.Operand = name+suffix, name+suffix }

	switch kind := parts[1]; kind {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		c.Type, c.Decode, c.Summable = integers[kind][value.Truth(strings.Contains(declaration, "unsigned"))], adapter.Number, true
		c.KeyKind = "number"
		if c.Type == value.Numeric {
			c.Typmod = numericTypmod(20, 0)
		} else if kind == "tinyint" && size == 1 {
			c.Typmod = algebra.FlagTypmod
		}
	case "decimal":
		c.Type, c.Typmod, c.Decode, c.Summable = value.Numeric, numericTypmod(size, scale), adapter.Number, size <= maxPrecision-sumDigits
		c.KeyKind = declaration
	case "year":
		computed(" + 0") // Or 24 would equal 2024.
		c.Type, c.Decode = value.Int2, adapter.Number
	case "bit":
		computed(" + 0")
		c.Type, c.Decode = value.Int8, adapter.Number
		switch size {
		case 1:
			c.Type = value.Bool
		case 64:
			c.Type, c.Typmod = value.Numeric, numericTypmod(20, 0)
		}
	case "float", "double":
		c.Type, c.Decode = map[string]*value.Type{"float": value.Float4, "double": value.Float8}[kind], decodeFloat
		if kind == "float" || size > 0 {
			computed(" * 1e0") // Or it would be printed, and compared, with fewer digits than it has.
		}
	case "date":
		c.Type, c.KeyKind = value.Date, declaration
		return asMoment(c)
	case "datetime":
		c.Type, c.Typmod, c.KeyKind = value.Timestamp, int32(size), declaration
		return asMoment(c)
	case "timestamp":
		c.Type, c.Typmod, c.KeyKind = value.TimestampTZ, int32(size), declaration
		if isComputed {
			return inAnySessionZone(asMoment(c))
		}
		return asMoment(c)
	case "time":
		c.Type, c.Decode, c.Fidelity = value.Interval, parse, adapter.Blind
	case "json":
		c.Type, c.Decode, c.Fidelity = value.JSON, parse, adapter.Blind
	case "uuid":
		c.Type, c.Decode, c.Fidelity = value.UUID, parse, adapter.Coarse // MariaDB has an order of its own.
		c.Bytes, c.GroupBy, c.KeyKind = bytesOf(name), name, kind
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		c.Type, c.Decode, c.Fidelity = value.Bytea, decodeBytes, adapter.Faithful // Only their first bytes are sorted.
		c.Bytes, c.GroupBy, c.KeyKind = name, digestOf(name), "binary"
	case "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection",
		"geomcollection", "vector":
		c.Type, c.Decode, c.Fidelity = value.Bytea, decodeBytes, adapter.Blind
	default:
		return asText(c, kind, size, declaration, isComputed)
	}
	return c
}

func parse(to adapter.Cell, raw driver.Value) bool {
	text, is := raw.([]byte)
	return is && to.Parse(text)
}

func decodeBytes(to adapter.Cell, raw driver.Value) bool {
	b, is := raw.([]byte)
	return is && to.SetBytes(b)
}

func decodeFloat(to adapter.Cell, raw driver.Value) bool {
	f, is := raw.(float64)
	return is && to.SetFloat(f)
}

// The moments that a DATETIME can hold, and a TIMESTAMP. An index may mistake a constant beyond them for another.
var (
	datetimes  = [2]int64{moment(1000, time.January), moment(9999, time.December)}
	timestamps = [2]int64{moment(1970, time.February), moment(2038, time.January)}
)

func moment(year int, month time.Month) int64 {
	return datetime.FromTime(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC))
}

func (f *flavor) Literal(t *value.Type, d value.Datum) string {
	switch t {
	case value.Bool, value.Int2, value.Int4, value.Int8:
		return strconv.FormatInt(d.Int, 10)
	case value.Numeric:
		if digits := d.Numeric.String(); d.Numeric.IsFinite() && d.Numeric.Scale() <= maxScale && len(digits) <= maxPrecision {
			return digits
		}
	case value.Float4, value.Float8:
		if !math.IsNaN(d.Float) && !math.IsInf(d.Float, 0) {
			return strconv.FormatFloat(d.Float, 'e', -1, 64)
		}
	case value.Date:
		if midnight, err := datetime.DateAndTime(d.Int, 0); err == nil && datetimes[0] <= midnight && midnight <= datetimes[1] {
			return "DATE '" + string(datetime.AppendDate(nil, d.Int, new(datetime.Settings))) + "'"
		}
	case value.Timestamp, value.TimestampTZ:
		if within := map[*value.Type][2]int64{value.Timestamp: datetimes, value.TimestampTZ: timestamps}[t]; within[0] <= d.Int && d.Int <= within[1] {
			return "TIMESTAMP '" + string(datetime.AppendTimestamp(nil, d.Int, new(datetime.Settings))) + "'"
		}
	case value.Text, value.Varchar:
		return literal(string(d.Bytes))
	case value.Bpchar:
		return literal(string(value.TrimPadding(d.Bytes)))
	case value.UUID:
		return literal(string(t.Codec.AppendText(nil, &value.Vector{Bytes: [][]byte{d.Bytes}}, 0, nil)))
	case value.Bytea:
		return "x'" + hex.EncodeToString(d.Bytes) + "'"
	}
	return ""
}

// literal quotes text so that it reads the same under any sql_mode.
func literal(text string) string {
	if strings.Contains(text, `\`) {
		return "_utf8mb4 x'" + hex.EncodeToString([]byte(text)) + "'"
	}
	return adapter.QuoteText(text)
}
