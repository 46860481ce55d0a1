package builtin

import (
	"bytes"
	"slices"
	"testing"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// FuzzCodecs gives every built-in type's decoders the same bytes. What one accepts must print, and parse back from its text
// and from its binary form.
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
				text := v.AppendText(nil, 0, settings)
				comesBack := func(form string, err error) {
					if err != nil {
						t.Fatalf("%s %q does not parse back from its %s: %v", typ, text, form, err)
					}
					if back := again.AppendText(nil, 0, settings); !bytes.Equal(back, text) {
						t.Fatalf("%s %q comes back from its %s as %q", typ, text, form, back)
					}
				}
				comesBack("binary form", typ.Codec.ParseBinary(again, 0, typ.Codec.AppendBinary(nil, v, 0)))
				comesBack("text", typ.Codec.ParseText(again, 0, slices.Clone(text), settings))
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
