package collate

import (
	"bytes"
	"cmp"
	"testing"
)

func TestEnumOrdersItsLabelsBeforeOtherText(t *testing.T) {
	ordered := []string{"", "low", `"mid"`, "high", "a", "lowest"}
	enum := Enum(ordered[:4])
	if EnumNamed(enum.Name) != enum || EnumNamed("enumerated") != nil {
		t.Errorf("%s is not found by its name alone", enum.Name)
	}
	collator, err := enum.Collator()
	if err != nil {
		t.Fatal(err)
	}
	for i, a := range ordered {
		for j, b := range ordered {
			byKeys := bytes.Compare(collator.AppendKey(nil, []byte(a)), collator.AppendKey(nil, []byte(b)))
			if got, want := collator.Compare([]byte(a), []byte(b)), cmp.Compare(i, j); got != want || byKeys != want {
				t.Errorf("%q and %q compare as %d, and their keys as %d; want %d", a, b, got, byKeys, want)
			}
		}
	}
	if !enum.Extends(Enum([]string{"low", "high"})) || enum.Extends(Enum([]string{"high", "low"})) || enum.Extends(C) {
		t.Error("an enum extends just those whose labels it has in the same order")
	}
}
