package builtin

import (
	"bytes"
	"slices"
	"testing"

	"pgsmj/value"
	"pgsmj/value/datetime"
)

// FuzzCodecs gives every built-in type's decoders the same bytes. What one accepts must print, and survive its binary form.
func FuzzCodecs(f *testing.F) {
	types := slices.DeleteFunc(AllTypes(), func(t *value.Type) bool {
		return !t.ReadsInput() || t.Holds(func(t *value.Type) bool { return t.Category == value.PseudoCategory })
	})
	for _, seed := range []string{
		"1", "-1.50e3", "NaN", "t", "2020-02-29 12:34:56.789+05:30", "1 year 2 mons -3 days 04:05:06", "P1Y2M3DT4H", `\x00ff`,
		`{"a": [1, null, "\u00e9"]}`, `{{1,NULL},{"3",4}}`, "[0:1]={a,b}", "[1,5)", "{[1,2),[4,)}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		"\x00\x00\x00\x01", "\x00\x02\x00\x00\x00\x00\x00\x02\x00\x01\x13\x88",
		"\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x17\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x07",
	} {
		f.Add([]byte(seed))
	}
	settings := &value.Settings{Settings: datetime.Settings{Zone: datetime.UTC}, ExtraFloatDigits: 1}
	f.Fuzz(func(t *testing.T, data []byte) {
		isText := value.CheckUTF8(data) == nil
		for _, typ := range types {
			v, again := value.NewVector(typ, 1), value.NewVector(typ, 1)
			check := func(err error) {
				if err != nil {
					return
				}
				text, sent := v.AppendText(nil, 0, settings), typ.Codec.AppendBinary(nil, v, 0)
				if err := typ.Codec.ParseBinary(again, 0, sent); err == nil && !bytes.Equal(again.AppendText(nil, 0, settings), text) {
					t.Fatalf("%s %q comes back as %q", typ, text, again.AppendText(nil, 0, settings))
				}
			}
			if isText {
				check(typ.Codec.ParseText(v, 0, slices.Clone(data), settings))
			}
			if isText || typ.Category != value.StringCategory { // The session checks those before their codecs see them.
				check(typ.Codec.ParseBinary(v, 0, slices.Clone(data)))
			}
		}
	})
}
