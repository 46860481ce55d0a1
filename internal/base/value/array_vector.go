package value

import "bytes"

// DefineVector gives int2vector or oidvector its Codec. Each is an array that counts from 0, and whose text is its elements
// with spaces between.
func DefineVector(t *Type) { t.Codec = arrayCodec{element: t.Element, spaced: true} }

// IsVector reports whether t is int2vector or oidvector.
func (t *Type) IsVector() bool {
	codec, _ := t.Codec.(arrayCodec)
	return codec.spaced
}

func (a arrayCodec) parseSpaced(v *Vector, row int, text []byte, s *Settings) error {
	words := bytes.Fields(text)
	elements := NewVector(a.element, len(words))
	for i, word := range words {
		if err := a.element.Codec.ParseText(elements, i, word, s); err != nil {
			return err
		}
	}
	v.Bytes[row] = AppendArray(nil, []Dimension{{Length: int32(len(words))}}, elements)
	return nil
}

func (a arrayCodec) appendSpaced(dst, data []byte, s *Settings) []byte {
	elements := &Vector{Type: a.element}
	ReadElements(data, elements)
	for i := range elements.Len() {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = elements.AppendText(dst, i, s)
	}
	return dst
}
