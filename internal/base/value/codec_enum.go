package value

import (
	"cmp"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// enumCodec holds an enum's value as its label, which is both its text and its binary form. It admits only the labels
// that it knows the order of.
type enumCodec struct {
	textCodec
	of    *Type
	ranks map[string]int64
}

// DefineEnum gives t, an enum whose Labels are set, its Codec.
func DefineEnum(t *Type) {
	ranks := make(map[string]int64, len(t.Labels))
	for rank, label := range t.Labels {
		ranks[label] = int64(rank)
	}
	t.Codec = &enumCodec{of: t, ranks: ranks}
}

const unknownLabel = "invalid input value for enum"

// IsUnknownLabel reports whether err refuses an enum's label, which a source may have added since its catalog was read.
func IsUnknownLabel(err error) bool {
	return pgerr.Is(err, pgerr.InvalidTextRepresentation) && strings.HasPrefix(pgerr.From(err).Message, unknownLabel)
}

func (e *enumCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	return e.ParseBinary(v, row, text)
}

func (e *enumCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if _, known := e.ranks[string(data)]; !known {
		return pgerr.New(pgerr.InvalidTextRepresentation, unknownLabel+` %s: "%s"`, e.of, data)
	}
	v.Bytes[row] = data
	return nil
}

func (e *enumCodec) Compare(a, b []byte, _ *collate.Collator) int {
	return cmp.Compare(e.ranks[string(a)], e.ranks[string(b)])
}

func (e *enumCodec) AppendKey(dst, label []byte, _ *collate.Collator) []byte {
	return appendIntKey(dst, e.ranks[string(label)])
}
