package value

import (
	"bytes"
	"cmp"
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/datetime"
)

// A range is held in PostgreSQL's binary form: a byte of flags, then each finite bound as a part.
const (
	emptyRange = 1 << iota
	lowerInclusive
	upperInclusive
	lowerInfinite
	upperInfinite
)

// DefineRange gives t, a built-in range or multirange type whose Element is set, its Codec. One that a source defines may
// have an order and a canonical form of its own, and so stays opaque.
func DefineRange(t *Type) {
	if t.Element.Category == RangeCategory {
		t.Codec = multirangeCodec{of: t.Element}
	} else {
		t.Codec = rangeCodec{subtype: t.Element}
	}
}

// span is a range taken apart.
type span struct {
	empty        bool
	lower, upper bound
}

type bound struct {
	part      []byte // nil is infinite
	inclusive bool
}

func readSpan(data []byte) (s span) {
	flags, data := data[0], data[1:]
	s.empty = flags&emptyRange != 0
	if s.empty {
		return s
	}
	if flags&lowerInfinite == 0 {
		s.lower.part, data = cutPart(data)
	}
	if flags&upperInfinite == 0 {
		s.upper.part, _ = cutPart(data)
	}
	s.lower.inclusive, s.upper.inclusive = flags&lowerInclusive != 0, flags&upperInclusive != 0
	return s
}

func (s span) append(dst []byte) []byte {
	if s.empty {
		return append(dst, emptyRange)
	}
	flags := len(dst)
	dst = append(dst, 0)
	for i, b := range [...]bound{s.lower, s.upper} {
		if b.part == nil {
			dst[flags] |= lowerInfinite << i
			continue
		}
		dst = append(appendInt32(dst, int32(len(b.part))), b.part...)
		if b.inclusive {
			dst[flags] |= lowerInclusive << i
		}
	}
	return dst
}

type rangeCodec struct {
	verbatimBinary
	subtype *Type
}

// canonical checks a range's bounds, and writes one of whole numbers or dates as "[lower,upper)".
func (r rangeCodec) canonical(s span) (_ span, err error) {
	if s.empty {
		return s, nil
	}
	if r.width(s) < 0 {
		return s, pgerr.New(pgerr.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	isEmpty := func() bool { return r.width(s) == 0 && (!s.lower.inclusive || !s.upper.inclusive) }
	if !isEmpty() && (r.subtype == Int4 || r.subtype == Int8 || r.subtype == Date) {
		if !s.lower.inclusive {
			s.lower, err = r.successor(s.lower)
		}
		if s.upper.inclusive && err == nil {
			s.upper, err = r.successor(s.upper)
		}
	}
	s.empty = isEmpty()
	return s, err
}

// width returns the sign of the upper bound's value less the lower's.
func (r rangeCodec) width(s span) int {
	if s.lower.part == nil || s.upper.part == nil {
		return 1
	}
	parts := borrowComparer()
	defer parts.release()
	return parts.compare(r.subtype, s.upper.part, s.lower.part, nil)
}

// successor restates a bound at the next value.
func (r rangeCodec) successor(b bound) (bound, error) {
	c := borrowCell()
	defer c.release()
	v := c.load(r.subtype, b.part)
	switch n := v.Ints[0]; {
	case b.part == nil || r.subtype == Date && !datetime.IsFiniteDate(n):
		return b, nil
	case r.subtype == Date:
		if err := datetime.CheckDate(n + 1); err != nil {
			return b, err
		}
	case n == math.MaxInt64 || r.subtype == Int4 && n == math.MaxInt32:
		return b, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", r.subtype)
	}
	v.Ints[0]++
	return bound{r.subtype.Codec.AppendBinary(nil, v, 0), !b.inclusive}, nil
}

func (r rangeCodec) ParseBinary(v *Vector, row int, data []byte) (err error) {
	if len(data) == 0 {
		return wrongByteCount(0, 1)
	}
	c := borrowCell()
	defer c.release()
	c.buffer = append(c.buffer[:0], data[0])
	rest := data[1:]
	for _, infinite := range [...]byte{lowerInfinite, upperInfinite} {
		if data[0]&(emptyRange|infinite) != 0 {
			continue
		}
		rest, err = c.receive(r.subtype, rest)
		if err != nil || c.Nulls[0] {
			return cmp.Or(err, error(errShortMessage))
		}
	}
	if len(rest) > 0 {
		return pgerr.New(pgerr.ProtocolViolation, "invalid message format")
	}
	s, err := r.canonical(readSpan(c.buffer))
	if err != nil {
		return err
	}
	result := borrowCell()
	defer result.release()
	result.buffer = s.append(result.buffer[:0])
	v.Bytes[row] = result.received(data)
	return nil
}

const emptyRangeText = "empty"

func cutEmptyRange(text []byte) (rest []byte, found bool) {
	if n := len(emptyRangeText); len(text) >= n && bytes.EqualFold(text[:n], []byte(emptyRangeText)) {
		return text[n:], true
	}
	return text, false
}

func (r rangeCodec) ParseText(v *Vector, row int, text []byte, settings *Settings) error {
	s, problem := splitRangeText(text)
	if problem != "" {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed range literal: "%s"`, text).WithDetail("%s", problem)
	}
	c := borrowCell()
	defer c.release()
	for _, b := range [...]*bound{&s.lower, &s.upper} {
		if b.part != nil {
			parsed, err := c.appendParsed(nil, r.subtype, b.part, settings)
			if err != nil {
				return err
			}
			b.part, _ = cutPart(parsed)
		}
	}
	s, err := r.canonical(s)
	v.Bytes[row] = s.append(nil)
	return err
}

// splitRangeText returns a span whose parts are still text, or what is wrong with the syntax.
func splitRangeText(text []byte) (s span, problem string) {
	text, s.empty = cutEmptyRange(trimContainerSpace(text))
	if s.empty {
		if len(trimContainerSpace(text)) > 0 {
			problem = `Junk after "empty" key word.`
		}
		return s, problem
	}
	if len(text) == 0 || text[0] != '[' && text[0] != '(' {
		return s, "Missing left parenthesis or bracket."
	}
	s.lower.inclusive = text[0] == '['
	for _, b := range [...]*bound{&s.lower, &s.upper} {
		if b == &s.upper && text[0] != ',' {
			return s, "Missing comma after lower bound."
		}
		part, rest := cutFieldText([]byte{}, text[1:], ",)]")
		if len(rest) == 0 {
			return s, "Unexpected end of input."
		}
		if len(rest) < len(text)-1 {
			b.part = part
		}
		text = rest
	}
	s.upper.inclusive = text[0] == ']'
	switch {
	case text[0] == ',':
		problem = "Too many commas."
	case len(trimContainerSpace(text[1:])) > 0:
		problem = "Junk after right parenthesis or bracket."
	}
	return s, problem
}

func (r rangeCodec) AppendText(dst []byte, v *Vector, row int, settings *Settings) []byte {
	s := readSpan(v.Bytes[row])
	if s.empty {
		return append(dst, emptyRangeText...)
	}
	c := borrowCell()
	defer c.release()
	appendBound := func(before byte, b bound) {
		dst = append(dst, before)
		if b.part != nil {
			dst = appendFieldText(dst, c.text(r.subtype, b.part, settings), `"\()[],`)
		}
	}
	appendBound("(["[Truth(s.lower.inclusive)], s.lower)
	appendBound(',', s.upper)
	return append(dst, ")]"[Truth(s.upper.inclusive)])
}

func (r rangeCodec) Compare(a, b []byte, _ *collate.Collator) int { return compareKeys(r, a, b) }

// AppendKey puts the empty range first, and orders the others by their lower bounds and then their upper ones.
func (r rangeCodec) AppendKey(dst, data []byte, _ *collate.Collator) []byte {
	s := readSpan(data)
	if s.empty {
		return append(dst, nullFirst)
	}
	return r.appendUpperKey(r.appendLowerKey(append(dst, notNull), s.lower), s.upper)
}

// A bound's key is its value's, and then 0 if it lies just before that value or 1 if just after. So the keys of lower and
// upper bounds compare with each other too.

func (r rangeCodec) appendLowerKey(dst []byte, b bound) []byte {
	if b.part == nil {
		return append(dst, nullFirst)
	}
	return r.appendUpperKey(dst, bound{b.part, !b.inclusive})
}

func (r rangeCodec) appendUpperKey(dst []byte, b bound) []byte {
	c := borrowCell()
	defer c.release()
	return append(c.appendKey(dst, r.subtype, b.part, nil), byte(Truth(b.inclusive)))
}
