package json

import (
	"strings"
	"testing"

	"pgsmj/internal/base/value/collate"
)

func TestUncollatedKeysSortAsTheirValues(t *testing.T) {
	english, err := (&collate.Collation{Spec: collate.Spec{Provider: collate.Libc, Locale: "en_US.UTF-8"}}).Collator()
	if err != nil {
		t.Fatal(err)
	}
	scalars := []string{`null`, `true`, `""`, `"a"`, `"B"`, `"ab"`, `"é"`, `"\n"`, `-1`, `-255`, `-254.5`, `0`, `254`, `65535`, `1.0`, `1`}
	values := []string{`[]`, `{}`, "[" + strings.Repeat(`1, `, 254) + "1]", "[" + strings.Repeat(`1, `, 253) + "1]"}
	for _, s := range scalars {
		values = append(values, s, `[-1, `+s+`]`, `["a", `+s+`]`, `[[`+s+`], "b"]`, `{"a": `+s+`}`, `{"B": `+s+`}`)
	}
	for _, a := range values {
		for _, b := range values {
			x, y := AppendUncollatedKey(nil, []byte(a)), AppendUncollatedKey(nil, []byte(b))
			if got, want := CompareUncollatedKeys(x, y, english), Compare([]byte(a), []byte(b), english); got != want {
				t.Errorf("the keys of %s and %s compare as %d, want %d", a, b, got, want)
			}
		}
	}
}
