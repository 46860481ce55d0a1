package value

import (
	"bytes"
	"cmp"
	"slices"
)

// Span is a range that is not empty. Its keys place its bounds between values, so that it is the stretch from one key up to the other:
//
//	[1,3)   from just before 1 to just before 3
//	(1,3]   from just after 1 to just after 3
//
// A range is no span or one, and a multirange is a list of them, in order and with gaps between. So one algebra serves both.
type Span struct {
	lower, upper bound
	From, To     []byte
}

// Bound returns whether the upper or the lower bound is finite, and whether it is inclusive.
func (s Span) Bound(upper bool) (finite, inclusive bool) {
	b := s.bound(upper)
	return b.part != nil, b.inclusive
}

// ReadBound stores the upper or the lower bound in v, as NULL if it is infinite.
func (s Span) ReadBound(upper bool, v *Vector, row int) { readPart(v, row, s.bound(upper).part) }

func (s Span) bound(upper bool) bound {
	if upper {
		return s.upper
	}
	return s.lower
}

// Through returns the span from the start of s to the end of last.
func (s Span) Through(last Span) Span { return Span{s.lower, last.upper, s.From, last.To} }

// before returns the part of s that lies before a span which starts within it.
func (s Span) before(cut Span) Span {
	return Span{s.lower, bound{cut.lower.part, !cut.lower.inclusive}, s.From, cut.From}
}

// after returns the part of s that lies after a span which ends within it.
func (s Span) after(cut Span) Span {
	return Span{bound{cut.upper.part, !cut.upper.inclusive}, s.upper, cut.To, s.To}
}

// Hull returns the least span that covers s and other. Of equal bounds, such as 1.0 and 1.00, it has the other's.
func (s Span) Hull(other Span) Span {
	first, last := other, other
	if bytes.Compare(s.From, other.From) < 0 {
		first = s
	}
	if bytes.Compare(s.To, other.To) > 0 {
		last = s
	}
	return first.Through(last)
}

// IsMultirange reports whether t is a multirange type.
func (t *Type) IsMultirange() bool {
	return t.Category == RangeCategory && t.Element.Category == RangeCategory
}

// SpanReader takes ranges apart. Its spans are valid until Reset, and share the bytes that they were read from.
type SpanReader struct {
	spans []Span
	keys  []byte
}

// Reset forgets the spans, and keeps their memory.
func (r *SpanReader) Reset() { r.spans, r.keys = r.spans[:0], r.keys[:0] }

// Spans returns all that were read since Reset.
func (r *SpanReader) Spans() []Span { return r.spans }

// Read returns the spans of a value of a built-in range or multirange type.
func (r *SpanReader) Read(t *Type, data []byte) []Span {
	start := len(r.spans)
	if codec, isRange := t.Codec.(rangeCodec); isRange {
		r.add(codec, readSpan(data))
	} else {
		r.addParts(t.Element, data[4:])
	}
	return slices.Clip(r.spans[start:])
}

// ReadElement returns the span that holds one value of a range's subtype, and no other.
func (r *SpanReader) ReadElement(v *Vector, row int) []Span {
	start := len(r.keys)
	r.keys = appendPart(r.keys, v, row)
	part, _ := cutPart(r.keys[start:])
	r.add(rangeCodec{subtype: v.Type.Underlying()}, span{lower: bound{part, true}, upper: bound{part, true}})
	return slices.Clip(r.spans[len(r.spans)-1:])
}

func (r *SpanReader) addParts(rangeType *Type, parts []byte) {
	for len(parts) > 0 {
		var part []byte
		part, parts = cutPart(parts)
		r.Read(rangeType, part)
	}
}

func (r *SpanReader) add(codec rangeCodec, s span) {
	if s.empty {
		return
	}
	start := len(r.keys)
	r.keys = codec.appendLowerKey(r.keys, s.lower)
	middle := len(r.keys)
	r.keys = codec.appendUpperKey(r.keys, s.upper)
	r.spans = append(r.spans, Span{s.lower, s.upper, r.keys[start:middle], r.keys[middle:]})
}

// AppendRange appends the range between the values in one row of two vectors, of which a NULL is infinite.
func AppendRange(dst []byte, t *Type, lower, upper *Vector, row int, includesLower, includesUpper bool) ([]byte, error) {
	c := borrowCell()
	defer c.release()
	c.buffer = appendPart(appendPart(c.buffer[:0], lower, row), upper, row)
	from, rest := cutPart(c.buffer)
	to, _ := cutPart(rest)
	s, err := t.Codec.(rangeCodec).canonical(span{lower: bound{from, includesLower}, upper: bound{to, includesUpper}})
	return s.append(dst), err
}

// AppendSpans appends a multirange, or else the range that is made of at most one span.
func AppendSpans(dst []byte, t *Type, spans []Span) []byte {
	switch {
	case t.IsMultirange():
		return appendMultirange(dst, spans)
	case len(spans) == 0:
		return span{empty: true}.append(dst)
	}
	return span{lower: spans[0].lower, upper: spans[0].upper}.append(dst)
}

func appendMultirange(dst []byte, spans []Span) []byte {
	dst = appendInt32(dst, int32(len(spans)))
	for _, s := range spans {
		start := len(dst)
		dst = span{lower: s.lower, upper: s.upper}.append(appendInt32(dst, 0))
		appendInt32(dst[:start], int32(len(dst)-start-4))
	}
	return dst
}

// MergeSpans sorts any spans in place, and joins those that touch.
func MergeSpans(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(bytes.Compare(a.From, b.From), bytes.Compare(a.To, b.To)) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && bytes.Compare(merged[last].To, s.From) >= 0 {
			merged[last] = merged[last].Hull(s)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// AppendIntersection appends the spans that two lists have in common. Of equal bounds they have the first list's.
func AppendIntersection(dst, a, b []Span) []Span {
	for len(a) > 0 && len(b) > 0 {
		first, last := a[0], a[0]
		if bytes.Compare(b[0].From, first.From) > 0 {
			first = b[0]
		}
		if bytes.Compare(b[0].To, last.To) < 0 {
			last, b = b[0], b[1:]
		} else {
			a = a[1:]
		}
		if bytes.Compare(first.From, last.To) < 0 {
			dst = append(dst, first.Through(last))
		}
	}
	return dst
}

// AppendDifference appends what is left of one list of spans without another.
func AppendDifference(dst, spans, cuts []Span) []Span {
	for _, rest := range spans {
		for len(cuts) > 0 && bytes.Compare(cuts[0].To, rest.To) < 0 {
			if cut := cuts[0]; bytes.Compare(cut.To, rest.From) > 0 {
				dst, rest = rest.appendBefore(dst, cut), rest.after(cut)
			}
			cuts = cuts[1:]
		}
		if len(cuts) > 0 && bytes.Compare(cuts[0].From, rest.To) < 0 {
			dst = rest.appendBefore(dst, cuts[0])
		} else {
			dst = append(dst, rest)
		}
	}
	return dst
}

// appendBefore appends the part of s, if there is one, that lies before a span which overlaps it.
func (s Span) appendBefore(dst []Span, cut Span) []Span {
	if bytes.Compare(s.From, cut.From) < 0 {
		return append(dst, s.before(cut))
	}
	return dst
}
