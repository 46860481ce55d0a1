package value

import (
	"cmp"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// multirangeCodec holds a multirange in PostgreSQL's binary form: a 4-byte count, then the ranges as parts. They are in
// order, and none is empty or touches another.
type multirangeCodec struct {
	verbatimBinary
	of *Type
}

// union returns the multirange that covers the ranges in parts.
func (m multirangeCodec) union(parts []byte) []byte {
	var reader SpanReader
	reader.addParts(m.of, parts)
	return appendMultirange(nil, MergeSpans(reader.spans))
}

func (m multirangeCodec) ParseBinary(v *Vector, row int, data []byte) (err error) {
	if len(data) < 4 {
		return errShortMessage
	}
	c := borrowCell()
	defer c.release()
	c.buffer = c.buffer[:0]
	rest := data[4:]
	for range uint32(int32At(data, 0)) {
		rest, err = c.receive(m.of, rest)
		if err != nil || c.Nulls[0] {
			return cmp.Or(err, error(errShortMessage))
		}
	}
	if len(rest) > 0 {
		return pgerr.New(pgerr.ProtocolViolation, "invalid message format")
	}
	v.Bytes[row] = m.union(c.buffer)
	return nil
}

func (m multirangeCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	malformed := func(detail string) error {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed multirange literal: "%s"`, text).WithDetail("%s", detail)
	}
	const early = "Unexpected end of input."
	rest := trimContainerSpace(text)
	if len(rest) == 0 || rest[0] != '{' {
		return malformed("Missing left brace.")
	}
	c := borrowCell()
	defer c.release()
	var parts []byte
	for rest[0] != '}' {
		first := rest[0] == '{'
		start := trimContainerSpace(rest[1:])
		var empty bool
		rest, empty = cutEmptyRange(start)
		switch {
		case len(start) == 0:
			return malformed(early)
		case empty || first && start[0] == '}':
		case start[0] != '[' && start[0] != '(':
			return malformed("Expected range start.")
		default:
			c.buffer, rest = cutFieldText(c.buffer[:0], start, ")]")
			if len(rest) == 0 {
				return malformed(early)
			}
			rest = rest[1:]
			parts, err = c.appendParsed(parts, m.of, start[:len(start)-len(rest)], s)
			if err != nil {
				return err
			}
		}
		rest = trimContainerSpace(rest)
		if len(rest) == 0 {
			return malformed(early)
		}
		if rest[0] != ',' && rest[0] != '}' {
			return malformed("Expected comma or end of multirange.")
		}
	}
	if len(trimContainerSpace(rest[1:])) > 0 {
		return malformed("Junk after closing right brace.")
	}
	v.Bytes[row] = m.union(parts)
	return nil
}

func (m multirangeCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	c := borrowCell()
	defer c.release()
	dst = append(dst, '{')
	for rest := v.Bytes[row][4:]; len(rest) > 0; {
		var part []byte
		part, rest = cutPart(rest)
		dst = c.load(m.of, part).AppendText(dst, 0, s)
		if len(rest) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, '}')
}

func (m multirangeCodec) Compare(a, b []byte, _ *collate.Collator) int { return compareKeys(m, a, b) }

// AppendKey appends each range's key, and 0x00.
func (m multirangeCodec) AppendKey(dst, data []byte, _ *collate.Collator) []byte {
	for rest := data[4:]; len(rest) > 0; {
		var part []byte
		part, rest = cutPart(rest)
		dst = m.of.order().AppendKey(dst, part, nil)
	}
	return append(dst, 0)
}
