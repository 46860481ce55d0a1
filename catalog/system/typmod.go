package system

import (
	"fmt"
	"math/bits"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// typmodHeader is the length of a value's header, which PostgreSQL adds into the modifiers of strings and numerics.
const typmodHeader = 4

// typeName writes a type that has no modifier.
func (v *View) typeName(t *value.Type) string { return v.formatType(t.OID, value.NoTypmod, false) }

// formatType writes a type as SQL does. given says that the modifier, even if there is none, is known.
func (v *View) formatType(oid value.OID, typmod int32, given bool) string {
	entry := find(v, types, oid)
	switch {
	case entry == nil:
		return ""
	case entry.element != 0 && strings.HasPrefix(entry.name, "_"):
		return v.formatType(entry.element, typmod, given) + "[]"
	case entry.Type == nil:
		return v.className(entry.class)
	case oid >= value.FirstUserOID:
		return qualifyUnless(v.findsType(entry.Type), entry.schema, entry.name)
	case typmod < 0 && given && (entry.Type == value.Bpchar || entry.name == "bit"): // As keywords, these have a length of one.
		return algebra.QuoteName(entry.name)
	case typmod < 0:
		return entry.SQLName
	}
	switch entry.name {
	case "varchar", "bpchar":
		return fmt.Sprintf("%s(%d)", entry.SQLName, typmod-typmodHeader)
	case "numeric":
		precision, scale := numericModifier(typmod)
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case "time", "timetz", "timestamp", "timestamptz":
		return strings.Replace(entry.SQLName, " ", fmt.Sprintf("(%d) ", typmod), 1)
	case "interval":
		return "interval" + intervalModifier(typmod)
	case "bool", "int2", "int4", "int8", "float4", "float8":
		return entry.SQLName
	}
	return fmt.Sprintf("%s(%d)", entry.SQLName, typmod)
}

// numericModifier unpacks the precision, which lies above a signed scale of 11 bits.
func numericModifier(typmod int32) (precision, scale int32) {
	return (typmod - typmodHeader) >> 16, (typmod - typmodHeader) << 21 >> 21
}

// An interval's modifier is a bit for each field that it keeps, above 16 bits of precision.
const (
	allIntervalFields = 0x7FFF
	fullPrecision     = 0xFFFF
)

var intervalFields = map[int]string{2: "year", 1: "month", 3: "day", 10: "hour", 11: "minute", 12: "second"}

func intervalModifier(typmod int32) (text string) {
	if fields := uint32(typmod) >> 16 & allIntervalFields; fields != allIntervalFields {
		first, last := intervalFields[bits.TrailingZeros32(fields)], intervalFields[bits.Len32(fields)-1]
		if first == "month" {
			first, last = last, first
		}
		text = " " + first
		if last != first {
			text += " to " + last
		}
	}
	if precision := typmod & fullPrecision; precision != fullPrecision {
		text += fmt.Sprintf("(%d)", precision)
	}
	return text
}

// sizes returns what information_schema says of a type's size, by the name of its column. What does not apply is left out.
func sizes(t *value.Type, typmod int32) map[string]int32 {
	const maxBytes, utf8Bytes, microseconds = 1 << 30, 4, 6
	if precision := map[string]int32{"int2": 16, "int4": 32, "int8": 64}[t.Name]; precision != 0 {
		return map[string]int32{"numeric_precision": precision, "numeric_precision_radix": 2, "numeric_scale": 0}
	}
	switch limited := typmod >= 0; t.Name {
	case "float4":
		return map[string]int32{"numeric_precision": 24, "numeric_precision_radix": 2}
	case "float8":
		return map[string]int32{"numeric_precision": 53, "numeric_precision_radix": 2}
	case "numeric":
		if precision, scale := numericModifier(typmod); limited {
			return map[string]int32{"numeric_precision": precision, "numeric_precision_radix": 10, "numeric_scale": scale}
		}
		return map[string]int32{"numeric_precision_radix": 10}
	case "text", "varchar", "bpchar":
		if length := typmod - typmodHeader; limited {
			return map[string]int32{"character_maximum_length": length, "character_octet_length": length * utf8Bytes}
		}
		return map[string]int32{"character_octet_length": maxBytes}
	case "bit", "varbit":
		if limited {
			return map[string]int32{"character_maximum_length": typmod}
		}
	case "date":
		return map[string]int32{"datetime_precision": 0}
	case "time", "timetz", "timestamp", "timestamptz", "interval":
		return map[string]int32{"datetime_precision": min(typmod&fullPrecision, microseconds)}
	}
	return nil
}
