package value

import (
	"bytes"

	"pgsmj/internal/base/value/collate"
)

// opaqueOrder orders an opaque type by making a key of the text that PostgreSQL writes for a value. No other spelling
// reaches it, since only a source reads an opaque type's input.
type opaqueOrder func(dst, text []byte) []byte

var opaqueOrders = map[OID]opaqueOrder{
	27:   appendTupleIDKey,  // tid
	774:  appendSpelledKey,  // macaddr8
	790:  appendMoneyKey,    // money
	829:  appendSpelledKey,  // macaddr
	1266: appendTimeTZKey,   // timetz
	1560: appendSpelledKey,  // bit
	1562: appendSpelledKey,  // varbit
	3220: appendLogPlaceKey, // pg_lsn
	5069: appendNumeralKey,  // xid8
}

func (o opaqueOrder) Compare(a, b []byte, _ *collate.Collator) int           { return compareKeys(o, a, b) }
func (o opaqueOrder) AppendKey(dst, text []byte, _ *collate.Collator) []byte { return o(dst, text) }

// appendSpelledKey serves a type whose text is in the order of its values.
func appendSpelledKey(dst, text []byte) []byte { return append(append(dst, text...), 0) }

// appendNumeralKey serves digits in any base with no zeros in front, where the longer numeral is the greater.
func appendNumeralKey(dst, digits []byte) []byte {
	return append(append(dst, byte(len(digits))), digits...)
}

// appendLogPlaceKey reads "16/B374D848".
func appendLogPlaceKey(dst, text []byte) []byte {
	high, low, _ := bytes.Cut(text, []byte("/"))
	return appendNumeralKey(appendNumeralKey(dst, high), bytes.TrimLeft(low, "0"))
}

// appendTupleIDKey reads "(12,3)".
func appendTupleIDKey(dst, text []byte) []byte {
	block, offset, _ := bytes.Cut(text, []byte(","))
	return appendNumeralKey(appendNumeralKey(dst, block), offset)
}

// appendMoneyKey reads "-$1,234.50". Any locale writes all of the stored digits, and a minus sign or parentheses.
func appendMoneyKey(dst, text []byte) []byte {
	amount := digitsOf(text)
	if bytes.ContainsAny(text, "-(") {
		amount = -amount
	}
	return appendIntKey(dst, amount)
}

// digitsOf returns the number that the digits in text spell, whatever is between them.
func digitsOf(text []byte) (n int64) {
	for _, c := range text {
		if '0' <= c && c <= '9' {
			n = n*10 + int64(c-'0')
		}
	}
	return n
}

// appendTimeTZKey reads "12:30:00.5+05:30". Times are ordered by what they are in UTC, and then from east to west.
func appendTimeTZKey(dst, text []byte) []byte {
	const microDigits, microsPerSecond = 6, 1_000_000
	sign := max(bytes.IndexAny(text, "+-"), 0)
	clock, fraction, _ := bytes.Cut(text[:sign], []byte("."))
	micros := digitsOf(fraction)
	for range microDigits - len(fraction) {
		micros *= 10
	}
	west := secondsOf(text[sign:])
	if bytes.HasPrefix(text[sign:], []byte("+")) {
		west = -west
	}
	return appendIntKey(appendIntKey(dst, (secondsOf(clock)+west)*microsPerSecond+micros), west)
}

// secondsOf reads hours, and optional minutes and seconds.
func secondsOf(text []byte) (seconds int64) {
	for range 3 {
		var field []byte
		field, text, _ = bytes.Cut(text, []byte(":"))
		seconds = seconds*60 + digitsOf(field)
	}
	return seconds
}
