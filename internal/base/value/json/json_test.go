package json

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
)

func normalized(t *testing.T, text []byte) string {
	t.Helper()
	canonical, err := new(Normalizer).Append(nil, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return string(canonical)
}

func TestCanonicalText(t *testing.T) {
	for text, want := range map[string]string{
		`{ "bb":1, "c":[ ], "a":2, "bb":3 }`: `{"a": 2, "c": [], "bb": 3}`,
		`[1e2,1.50,-0,{"b":null,"a":true}]`:  `[100, 1.50, 0, {"a": true, "b": null}]`,
		`"\u00e9\/\ud83d\ude00\u000a\u0001"`: `"é/😀\n\u0001"`,
	} {
		if got := normalized(t, []byte(text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestMalformedTextIsRefused(t *testing.T) {
	for _, text := range []string{``, `[1,]`, `[1`, `{"a"}`, `{1: 2}`, `01`, `1.`, `1 2`, `nul`, `"a`, `"\x"`, `"\u12"`, "\"\n\""} {
		if err := Validate([]byte(text)); !pgerr.Is(err, pgerr.InvalidTextRepresentation) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	if err := Validate([]byte(strings.Repeat("[", 2*maxDepth))); !pgerr.Is(err, pgerr.StatementTooComplex) {
		t.Errorf("deep nesting gave %v", err)
	}
}

func TestJSONMayHoldEscapesThatAreNoText(t *testing.T) {
	for text, code := range map[string]pgerr.Code{`"\u0000"`: pgerr.UntranslatableCharacter, `"\ud83d"`: pgerr.InvalidTextRepresentation} {
		if stored, read := Validate([]byte(text)), CheckEscapes([]byte(text)); stored != nil || !pgerr.Is(read, code) {
			t.Errorf("storing %s gave %v, and reading it %v", text, stored, read)
		}
	}
}

func TestValuesAndTheirKeysSortAlike(t *testing.T) {
	ascending := []string{
		`[]`, `null`, `""`, `"a"`, `"b"`, `-1`, `2`, `10`, `false`, `true`, `[null]`, `[9]`, `[[]]`, `[1, 1]`,
		`{}`, `{"a": 2}`, `{"b": 1}`, `{"a": 1, "b": 1}`,
	}
	for i, a := range ascending {
		for j, b := range ascending {
			byKey := bytes.Compare(AppendKey(nil, []byte(a), nil), AppendKey(nil, []byte(b), nil))
			if got, want := Compare([]byte(a), []byte(b), nil), cmp.Compare(i, j); got != want || byKey != want {
				t.Errorf("%s and %s compare as %d, and their keys as %d, want %d", a, b, got, byKey, want)
			}
		}
	}
}

func TestContainment(t *testing.T) {
	for _, test := range []struct {
		whole, part string
		want        bool
	}{
		{`[1, 2, 3]`, `[3, 1.0, 3]`, true},
		{`["a"]`, `"a"`, true},
		{`"a"`, `["a"]`, false},
		{`[[1]]`, `[1]`, false},
		{`{"a": ["b"]}`, `{"a": "b"}`, false},
		{`{"a": {"b": 1, "c": 2}, "d": 3}`, `{"a": {"c": 2}}`, true},
		{`{"a": 1}`, `{"a": 1, "b": 1}`, false},
	} {
		if got := Contains([]byte(test.whole), []byte(test.part), func() bool { return false }); got != test.want {
			t.Errorf("%s @> %s is %t", test.whole, test.part, got)
		}
	}
}

func TestLookupsKeepTheTextAsWritten(t *testing.T) {
	list := Member([]byte(`{"a": 1, "\u0061" : [ "]" , {"b" :2} ]}`), []byte("a"))
	for index, want := range map[int]string{0: `"]"`, -1: `{"b" :2}`, 2: ``, -3: ``} {
		if got := Element(list, index); string(got) != want {
			t.Errorf("element %d of %s is %s, want %s", index, list, got, want)
		}
	}
}

func TestEdits(t *testing.T) {
	for _, test := range []struct {
		path   string
		value  []byte
		create bool
		want   string
	}{
		{"a -1", []byte("9"), false, `{"a": [1, 9]}`},
		{"a 0", nil, false, `{"a": [2]}`},
		{"a -5", []byte("9"), true, `{"a": [9, 1, 2]}`},
		{"b", []byte("9"), true, `{"a": [1, 2], "b": 9}`},
		{"b", []byte("9"), false, `{"a": [1, 2]}`},
		{"b c", []byte("9"), true, `{"a": [1, 2]}`},
	} {
		edit := Edit{Path: bytes.Fields([]byte(test.path)), Nulls: make([]bool, 2), Value: test.value, Create: test.create}
		edited, err := edit.Append(nil, []byte(`{"a": [1, 2]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := normalized(t, edited); got != test.want {
			t.Errorf("the edit at %s gave %s, want %s", test.path, got, test.want)
		}
	}
}
