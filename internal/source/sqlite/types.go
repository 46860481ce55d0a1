package sqlite

import (
	"database/sql/driver"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/source/adapter"
)

// A column's declared type only says what its values are meant to be. Each is an integer, a real, text or a blob, whatever
// that is, and fits if it has one plain meaning in the type. A column with no known type is text.

// Declared types are in upper case. These stand for what else is known of a column.
const (
	// SQLite itself keeps these to integers.
	rowid         = "rowid"
	strictInteger = "strict"
	// Apple's Core Data counts seconds since 2001.
	coreDataTimestamp = "apple"
	// A generated column with no type is typed by its values, as a view's can be.
	untypedGenerated = "generated"
	// inUTF16 follows the declaration of text in a file of that encoding.
	inUTF16 = " in utf-16"
)

// mapping says how to read the columns whose declarations match.
type mapping struct {
	declared *regexp.Regexp
	typ      *value.Type
	fidelity adapter.Fidelity
	decode   adapter.Decoder // if it is not the type's Converter
}

var textMapping = &mapping{regexp.MustCompile(`CHAR|CLOB|TEXT`), value.Text, adapter.Faithful, decodeText}

// mappings is tried in order. Only integers and text are ever compared by SQLite, and only where its affinity is the same.
var mappings = []*mapping{
	{regexp.MustCompile(`^(` + rowid + `|` + strictInteger + `)$`), value.Int8, adapter.Exact, decodeInteger},
	{regexp.MustCompile(`\b(U|TINY|SMALL|MEDIUM|BIG)?INT(EGER|\d+)?\b`), value.Int8, adapter.Faithful, decodeInteger},
	{declared: regexp.MustCompile(`INT`), typ: value.Text}, // such as POINT, which SQLite takes for an integer
	textMapping,
	{declared: regexp.MustCompile(`BLOB|BYTEA|BINARY`), typ: value.Bytea},
	{declared: regexp.MustCompile(`REAL|FLOAT|DOUBLE`), typ: value.Float8},
	{declared: regexp.MustCompile(`^(NUM|DEC|MONEY)`), typ: value.Numeric},
	{declared: regexp.MustCompile(`^BOOL`), typ: value.Bool},
	{declared: regexp.MustCompile(`^TIMESTAMP(TZ|.* WITH TIME ZONE)`), typ: value.TimestampTZ},
	{declared: regexp.MustCompile(`^(DATETIME|TIMESTAMP)`), typ: value.Timestamp},
	{declared: regexp.MustCompile(`^` + coreDataTimestamp + `$`), typ: value.Timestamp, decode: decodeCoreData},
	{declared: regexp.MustCompile(`^DATE$`), typ: value.Date},
	{declared: regexp.MustCompile(`^TIME$`), typ: value.Time},
	{declared: regexp.MustCompile(`^JSON`), typ: value.JSON},
	{declared: regexp.MustCompile(`^(UUID|GUID|UNIQUEIDENTIFIER)$`), typ: value.UUID},
	{declared: regexp.MustCompile(``), typ: value.Text},
}

func mappingOf(declaration string) *mapping {
	return lists.Find(mappings, func(m *mapping) bool { return m.declared.MatchString(declaration) })
}

func typeOf(declaration string) *value.Type { return mappingOf(declaration).typ }

var declaredScale = regexp.MustCompile(`,\s*(\d{1,3})\s*\)`)

func (f flavor) Column(name, declaration string) adapter.Column {
	name = adapter.QuoteName(name)
	m := mappingOf(declaration)
	c := adapter.Column{
		Type: m.typ, Typmod: value.NoTypmod, Decode: m.decode, Fidelity: m.fidelity, Operand: name, IsNull: name + " IS NULL",
		Fetch: "+" + name, // The plus hides the declared type from the driver, which would guess at dates.
	}
	if c.Decode == nil {
		c.Decode = adapter.Converter(c.Type)
	}
	switch {
	case c.Type == value.Int8:
		c.SumsInHalves, c.Misfit, c.FaithfulGroupBy = true, "typeof("+name+") <> 'integer'", name
	case m == textMapping:
		c.Operand, c.Respell = name+" COLLATE BINARY", asBlob
		if !strings.HasSuffix(declaration, inUTF16) { // There, the cast would take a blob to be in UTF-16 too.
			c.FaithfulGroupBy = "CAST(" + name + " AS TEXT) COLLATE BINARY"
		}
	case isGUID(declaration):
		c.Decode = f.samples.decodeGUID
	case c.Type == value.Numeric:
		var scale int
		if found := declaredScale.FindStringSubmatch(declaration); found != nil {
			scale, _ = strconv.Atoi(found[1]) // It is digits.
		}
		c.Decode = adapter.NumericConverter(int32(scale))
	}
	return c
}

// asBlob writes text as some drivers store it. SQLite finds no blob equal to any text.
func asBlob(text value.Datum) string { return "x'" + hex.EncodeToString(text.Bytes) + "'" }

// decodeInteger takes only what SQLite compares as an integer.
func decodeInteger(to adapter.Cell, raw driver.Value) bool {
	n, is := raw.(int64)
	return is && to.SetInt(n)
}

// decodeText takes only what SQLite compares by its bytes.
func decodeText(to adapter.Cell, raw driver.Value) bool {
	if text, is := raw.(string); is {
		return to.SetText([]byte(text), 0)
	}
	blob, is := raw.([]byte)
	return is && to.SetText(blob, 0)
}

var coreDataEpoch = datetime.FromTime(time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC))

func decodeCoreData(to adapter.Cell, raw driver.Value) bool {
	const maxSeconds = 1e11 // some 3,000 years
	var seconds float64
	switch raw := raw.(type) {
	case int64:
		seconds = float64(raw)
	case float64:
		seconds = raw
	default:
		return adapter.Converter(value.Timestamp)(to, raw)
	}
	return math.Abs(seconds) < maxSeconds && to.SetInt(coreDataEpoch+int64(math.Round(seconds*1e6)))
}
