package value

import (
	"testing"

	"pgsmj/internal/base/pgerr"
)

func TestCheckUTF8(t *testing.T) {
	for input, shown := range map[string]string{
		"":                     "",
		"plain é 日本 😀 \ufffd":  "",
		"a\x00b":               "0x00",
		"é\x80abc":             "0x80",
		"\xc3":                 "0xc3",
		"\xc0\x80a":            "0xc0 0x80",
		"\ufffd\xe2\x28\xa1b":  "0xe2 0x28 0xa1",
		"\xed\xa0\x80":         "0xed 0xa0 0x80",
		"\xf4\x90\x80\x80 end": "0xf4 0x90 0x80 0x80",
		"\xf8abcd":             "0xf8",
	} {
		err, want := CheckUTF8([]byte(input)), `invalid byte sequence for encoding "UTF8": `+shown
		if shown == "" && err != nil {
			t.Errorf("%q: %v", input, err)
		}
		if shown != "" && (!pgerr.Is(err, pgerr.CharacterNotInRepertoire) || err.Error() != want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

func TestOverlongBinaryStringTypesAreRefused(t *testing.T) {
	for typ, want := range map[*Type]pgerr.Code{
		Bool: pgerr.InvalidBinaryRepresentation, Char: pgerr.InvalidBinaryRepresentation,
		UUID: pgerr.InvalidBinaryRepresentation, Name: pgerr.NameTooLong,
	} {
		if err := typ.Codec.ParseBinary(NewVector(typ, 1), 0, make([]byte, 64)); !pgerr.Is(err, want) {
			t.Errorf("%s: got %v, want %s", typ, err, want)
		}
	}
}
