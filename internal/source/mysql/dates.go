package mysql

import (
	"bytes"
	"database/sql/driver"
	"strings"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source/adapter"
)

// asMoment has a date or a timestamp read as NULL where it is the zero date.
func asMoment(c adapter.Column) adapter.Column {
	c.Stored, c.Decode = c.Operand, decodeMoment
	c.IsNull = "(" + c.IsNull + " OR " + c.Stored + " = 0)"
	c.Operand = "IF(" + c.Stored + " = 0, NULL, " + c.Stored + ")"
	if c.Type != value.TimestampTZ {
		c.Part = partOf
	}
	return c
}

// decodeMoment finds that a date does not fit if it is only partly zero, or is not in the calendar.
func decodeMoment(to adapter.Cell, raw driver.Value) bool {
	text, is := raw.([]byte)
	if is && len(bytes.TrimLeft(text, "0-:. ")) == 0 {
		return to.Set(value.Datum{Null: true})
	}
	return is && to.Parse(text)
}

// inAnySessionZone has a TIMESTAMP fetched and compared in UTC. In the session's zone, two moments may read the same.
func inAnySessionZone(c adapter.Column) adapter.Column {
	c.LocalTime, c.Stored = c.Stored, ""
	c.Operand = "IF(" + c.IsNull + ", NULL, TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(" + c.LocalTime + ") SECOND)"
	c.Fetch = c.Operand
	return c
}

// dateParts has the SQL for what can be computed from a date or a DATETIME, which $ stands for. The moments are cut from its text,
// since a cast would turn a day that is not in the calendar into NULL, and it would not be seen to be a misfit.
var dateParts = map[string]string{
	"date":              "LEFT($, 10)",
	"date_trunc year":   "CONCAT(LEFT($, 4), '-01-01 00:00:00')",
	"date_trunc month":  "CONCAT(LEFT($, 7), '-01 00:00:00')",
	"date_trunc day":    "CONCAT(LEFT($, 10), ' 00:00:00')",
	"date_trunc hour":   "CONCAT(LEFT($, 13), ':00:00')",
	"date_trunc minute": "CONCAT(LEFT($, 16), ':00')",
	"extract year":      "YEAR($)",
	"extract month":     "MONTH($)",
	"extract day":       "DAYOFMONTH($)",
}

func partOf(moment, function string) string {
	return strings.ReplaceAll(dateParts[function], "$", moment)
}
