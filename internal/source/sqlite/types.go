package sqlite

import (
	"database/sql/driver"
	"math"
	"regexp"
	"strconv"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
	"pgsmj/internal/source/adapter"
)

// A column's declared type only says what its values are meant to be. Each is an integer, a real, text or a blob, whatever
// that is, and fits if it has one plain meaning in the type. A column with no known type is text, which all but blobs fit.

// These stand for the declarations of columns that SQLite itself keeps to integers. Declared types are in upper case.
const (
	rowid         = "rowid"
	strictInteger = "strict"
)

type decode = func(adapter.Cell, driver.Value) bool

// mappings is tried in order. Only integers and text are ever compared by SQLite, and only where its affinity is the same.
var mappings = []struct {
	declared *regexp.Regexp
	typ      *value.Type
	decode   decode
	fidelity adapter.Fidelity
}{
	{regexp.MustCompile(`^(` + rowid + `|` + strictInteger + `)$`), value.Int8, decodeInteger, adapter.Exact},
	{regexp.MustCompile(`\b(U|TINY|SMALL|MEDIUM|BIG)?INT(EGER|\d+)?\b`), value.Int8, decodeInteger, adapter.Faithful},
	{regexp.MustCompile(`INT`), value.Text, decodeAny, adapter.Blind}, // such as POINT, which SQLite takes for an integer
	{regexp.MustCompile(`CHAR|CLOB|TEXT`), value.Text, decodeText, adapter.Faithful},
	{regexp.MustCompile(`BLOB|BYTEA|BINARY`), value.Bytea, decodeBlob, adapter.Blind},
	{regexp.MustCompile(`REAL|FLOAT|DOUBLE`), value.Float8, decodeReal, adapter.Blind},
	{regexp.MustCompile(`^(NUM|DEC|MONEY)`), value.Numeric, nil, adapter.Blind},
	{regexp.MustCompile(`^BOOL`), value.Bool, decodeBool, adapter.Blind},
	{regexp.MustCompile(`^TIMESTAMP(TZ|.* WITH TIME ZONE)`), value.TimestampTZ, decodeTimestamp, adapter.Blind},
	{regexp.MustCompile(`^(DATETIME|TIMESTAMP)`), value.Timestamp, decodeTimestamp, adapter.Blind},
	{regexp.MustCompile(`^DATE$`), value.Date, decodeMatching(dateForm), adapter.Blind},
	{regexp.MustCompile(`^TIME$`), value.Time, decodeMatching(timeForm), adapter.Blind},
	{regexp.MustCompile(`^JSON`), value.JSON, decodeJSON, adapter.Blind},
	{regexp.MustCompile(`^UUID$`), value.UUID, decodeUUID, adapter.Blind},
	{regexp.MustCompile(``), value.Text, decodeAny, adapter.Blind},
}

var declaredScale = regexp.MustCompile(`,\s*(\d{1,3})\s*\)`)

func (flavor) Column(name, declaration string) adapter.Column {
	name = adapter.QuoteName(name)
	// The plus hides the declared type from the driver, which would guess at dates.
	c := adapter.Column{Typmod: value.NoTypmod, Fetch: "+" + name, Operand: name, IsNull: name + " IS NULL"}
	for _, m := range mappings {
		if m.declared.MatchString(declaration) {
			c.Type, c.Decode, c.Fidelity = m.typ, m.decode, m.fidelity
			break
		}
	}
	switch c.Type {
	case value.Text:
		c.Operand += " COLLATE BINARY"
	case value.Numeric:
		var scale int
		if found := declaredScale.FindStringSubmatch(declaration); found != nil {
			scale, _ = strconv.Atoi(found[1]) // It is digits.
		}
		c.Decode = decodeNumeric(int32(scale))
	}
	return c
}

func decodeInteger(to adapter.Cell, raw driver.Value) bool {
	n, is := raw.(int64)
	return is && to.SetInt(n)
}

func decodeText(to adapter.Cell, raw driver.Value) bool {
	text, is := raw.(string)
	return is && to.SetText([]byte(text), 0)
}

// spelled returns the text of any value but a blob.
func spelled(raw driver.Value) (text []byte, ok bool) {
	switch raw := raw.(type) {
	case string:
		return []byte(raw), true
	case int64:
		return strconv.AppendInt(nil, raw, 10), true
	case float64:
		return value.Float8.Codec.AppendText(nil, &value.Vector{Floats: []float64{raw}}, 0, shortestFloats), true
	}
	return nil, false
}

var shortestFloats = &value.Settings{ExtraFloatDigits: 1}

func decodeAny(to adapter.Cell, raw driver.Value) bool {
	text, ok := spelled(raw)
	return ok && to.SetText(text, 0)
}

func decodeJSON(to adapter.Cell, raw driver.Value) bool {
	if blob, is := raw.([]byte); is {
		return to.Parse(blob)
	}
	text, _ := spelled(raw)
	return to.Parse(text)
}

func decodeBlob(to adapter.Cell, raw driver.Value) bool {
	if text, is := raw.(string); is {
		return to.SetBytes([]byte(text))
	}
	blob, is := raw.([]byte)
	return is && to.SetBytes(blob)
}

func decodeReal(to adapter.Cell, raw driver.Value) bool {
	switch raw := raw.(type) {
	case float64:
		return to.SetFloat(raw)
	case int64: // from a view
		return math.Abs(float64(raw)) < 1<<53 && to.SetFloat(float64(raw))
	case string: // SQLite has no NaN of its own.
		return to.Parse([]byte(raw))
	}
	return false
}

// decodeNumeric returns the Decode for numbers that are shown with at least some decimals. One that has more keeps them.
func decodeNumeric(scale int32) decode {
	return func(to adapter.Cell, raw driver.Value) bool {
		text, _ := spelled(raw)
		n, err := numeric.Parse(text)
		if err == nil && n.IsFinite() && n.Scale() < scale {
			n = n.Round(scale)
		}
		return err == nil && to.SetNumeric(n)
	}
}

func decodeBool(to adapter.Cell, raw driver.Value) bool {
	if n, is := raw.(int64); is {
		return (n == 0 || n == 1) && to.SetInt(n)
	}
	text, is := raw.(string)
	return is && to.Parse([]byte(text))
}

func decodeUUID(to adapter.Cell, raw driver.Value) bool {
	if blob, is := raw.([]byte); is {
		return len(blob) == value.UUIDLength && to.SetBytes(blob)
	}
	text, is := raw.(string)
	return is && to.Parse([]byte(text))
}

// Only ISO 8601 has one meaning: a number may count seconds, milliseconds or days, and 01/02/03 may be any of three dates.
var (
	dateForm      = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]00:00(:00(\.0+)?)?(Z|\+00(:00)?)?)?$|^-?infinity$`)
	timeForm      = regexp.MustCompile(`^\d\d:\d\d(:\d\d(\.\d+)?)?$`)
	timestampForm = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[-+]\d\d(:?\d\d)?)?)?$|^-?infinity$`)
)

func decodeMatching(form *regexp.Regexp) decode {
	return func(to adapter.Cell, raw driver.Value) bool {
		text, is := raw.(string)
		return is && form.MatchString(text) && to.Parse([]byte(text))
	}
}

// decodeTimestamp gives a time that has an offset in UTC, as SQLite's own functions do.
func decodeTimestamp(to adapter.Cell, raw driver.Value) bool {
	text, is := raw.(string)
	if !is || !timestampForm.MatchString(text) {
		return false
	}
	moment, err := datetime.ParseTimestampTZ([]byte(text), new(datetime.Settings))
	return err == nil && to.SetInt(moment)
}
