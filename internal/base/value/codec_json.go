package value

import (
	"bytes"
	"sync"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
)

// jsonCodec keeps valid text as it was written.
type jsonCodec struct{ textCodec }

func (jsonCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	v.Bytes[row] = text
	return json.Validate(text)
}

func (c jsonCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if err := CheckUTF8(data); err != nil {
		return err
	}
	return c.ParseText(v, row, data, nil)
}

// jsonbCodec holds a value as its canonical text. The binary form is a version byte and then text.
type jsonbCodec struct{ textCodec }

const jsonbVersion = 1

// jsonbReader is the memory that reading a jsonb needs, so that text that is canonical already costs no allocation.
type jsonbReader struct {
	json.Normalizer
	canonical []byte
}

var jsonbReaders = sync.Pool{New: func() any { return new(jsonbReader) }}

func (jsonbCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) (err error) {
	r := jsonbReaders.Get().(*jsonbReader)
	defer jsonbReaders.Put(r)
	r.canonical, err = r.Append(memory.Grow(r.canonical[:0], len(text)), text)
	if err != nil {
		return err
	}
	if !bytes.Equal(r.canonical, text) {
		text = bytes.Clone(r.canonical)
	}
	r.canonical = memory.Reuse(r.canonical)
	v.Bytes[row] = text
	return nil
}

func (c jsonbCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) == 0 {
		return errShortMessage
	}
	if data[0] != jsonbVersion {
		return pgerr.New(pgerr.InternalError, "unsupported jsonb version number %d", data[0])
	}
	if err := CheckUTF8(data[1:]); err != nil {
		return err
	}
	return c.ParseText(v, row, data[1:], nil)
}

func (jsonbCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return memory.Append(append(dst, jsonbVersion), v.Bytes[row])
}

func (jsonbCodec) Compare(a, b []byte, c *collate.Collator) int { return json.Compare(a, b, c) }

func (jsonbCodec) AppendKey(dst, b []byte, c *collate.Collator) []byte {
	return json.AppendKey(dst, b, c)
}

// TrustingCodec returns t's codec for reading what PostgreSQL itself has written, which need not be validated again.
func (t *Type) TrustingCodec() Codec {
	switch t.Codec.(type) {
	case jsonCodec:
		return textCodec{}
	case jsonbCodec:
		return canonicalCodec{}
	}
	return t.Codec
}

// canonicalCodec reads a binary jsonb whose text is known to be canonical.
type canonicalCodec struct{ jsonbCodec }

func (c canonicalCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) < 2 || data[0] != jsonbVersion {
		return c.jsonbCodec.ParseBinary(v, row, data)
	}
	v.Bytes[row] = data[1:]
	return nil
}
