package charset

import (
	"testing"

	"pgsmj/internal/base/pgerr"
)

func named(t *testing.T, name string) *Encoding {
	t.Helper()
	e, proper, err := Lookup(name)
	if err != nil || proper == "" {
		t.Fatalf("%s was not found: %v", name, err)
	}
	return e
}

func TestTextConvertsBothWays(t *testing.T) {
	for _, test := range []struct{ encoding, text, encoded string }{
		{"utf-8", "é€", "é€"},
		{"ISO-8859-1", "café", "caf\xE9"},
		{"win1252", "5€", "5\x80"},
		{"Shift_JIS", "表a", "\x95\\a"},
	} {
		e := named(t, test.encoding)
		if got, err := e.Encode(nil, []byte(test.text)); err != nil || string(got) != test.encoded {
			t.Errorf("%q in %s is %q, %v", test.text, test.encoding, got, err)
		}
		if got, err := e.Decode(nil, []byte(test.encoded)); err != nil || string(got) != test.text {
			t.Errorf("%q from %s is %q, %v", test.encoded, test.encoding, got, err)
		}
	}
}

func TestAConversionStopsAtABadCharacter(t *testing.T) {
	latin1, sjis := named(t, "latin1"), named(t, "sjis")
	if got, err := latin1.Encode(nil, []byte("a€b")); string(got) != "a" || !pgerr.Is(err, pgerr.UntranslatableCharacter) {
		t.Errorf("encoding gave %q, %v", got, err)
	}
	if got := latin1.Approximate("a€é"); got != "a?\xE9" {
		t.Errorf("the approximation is %q", got)
	}
	halfPair := []byte("a\x95")
	if got, err := sjis.Decode(nil, halfPair); string(got) != "a" || !pgerr.Is(err, pgerr.CharacterNotInRepertoire) {
		t.Errorf("decoding gave %q, %v", got, err)
	}
	if got := sjis.Whole(halfPair); got != 1 {
		t.Errorf("%d bytes are whole characters, want 1", got)
	}
}
