package value

import "pgsmj/internal/base/value/collate"

// citextCodec serves the citext extension: text that is put in lower case to be compared.
type citextCodec struct {
	textCodec
	cases *collate.CaseMapper
}

// DefineCitext gives the citext type its Codec. cases must be the default collation's, which citext uses whatever the
// collation of the comparison.
func DefineCitext(t *Type, cases *collate.CaseMapper) { t.Codec = citextCodec{cases: cases} }

func (ci citextCodec) Compare(a, b []byte, c *collate.Collator) int {
	lower := borrowComparer()
	defer lower.release()
	lower.a.buffer, lower.b.buffer = ci.cases.AppendLower(lower.a.buffer[:0], a), ci.cases.AppendLower(lower.b.buffer[:0], b)
	return Text.CompareBytes(lower.a.buffer, lower.b.buffer, c)
}

func (ci citextCodec) AppendKey(dst, text []byte, c *collate.Collator) []byte {
	if c == nil {
		return append(ci.cases.AppendLower(dst, text), 0)
	}
	lower := borrowCell()
	defer lower.release()
	lower.buffer = ci.cases.AppendLower(lower.buffer[:0], text)
	return c.AppendKey(dst, lower.buffer)
}
