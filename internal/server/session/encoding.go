package session

import (
	"cmp"
	"context"
	"encoding/binary"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/value"
	"pgsmj/internal/engine"
)

// Encoding returns the client's encoding, which is nil if it needs no conversion.
func (s *Session) Encoding() *charset.Encoding { return s.settings.Effect().Encoding }

// outputFor returns where to send rows that have the columns, in the formats. A nil isBinary is all text.
func (s *Session) outputFor(columns []engine.Column, isBinary []bool) Output {
	if s.Encoding() == nil {
		return s.out
	}
	return &transcoder{Output: s.out, encoding: s.Encoding(), columns: columns, binary: isBinary}
}

// transcoder converts rows as they are sent, and not as they are made: an open portal then follows a change of encoding,
// and a row that is never fetched cannot fail.
type transcoder struct {
	Output
	encoding *charset.Encoding
	columns  []engine.Column
	binary   []bool
	buffer   []byte
}

func (t *transcoder) Rows(ctx context.Context, messages []byte) error {
	t.buffer = t.buffer[:0]
	for len(messages) > 0 {
		end := 1 + binary.BigEndian.Uint32(messages[1:])
		longer, err := t.appendRow(t.buffer, messages[:end])
		if err != nil {
			return cmp.Or(t.Output.Rows(ctx, t.buffer), err)
		}
		t.buffer, messages = longer, messages[end:]
	}
	return t.Output.Rows(ctx, t.buffer)
}

func (t *transcoder) appendRow(dst, message []byte) (_ []byte, err error) {
	const header = 7 // 'D', a length, and a count of fields
	start, fields := len(dst), message[header:]
	dst = append(dst, message[:header]...)
	for i, column := range t.columns {
		size := int32(binary.BigEndian.Uint32(fields))
		dst, fields = append(dst, fields[:4]...), fields[4:]
		if size < 0 {
			continue
		}
		form, field := value.Text, len(dst)
		if t.binary != nil && t.binary[i] {
			form = column.Type
		}
		dst, err = t.encoding.EncodeBinary(dst, form, fields[:size])
		if err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(dst[field-4:], uint32(len(dst)-field))
		fields = fields[size:]
	}
	binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	return dst, nil
}
