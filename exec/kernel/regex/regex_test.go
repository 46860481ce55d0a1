package regex

import (
	"errors"
	"strings"
	"testing"

	"pgsmj/internal/base/value/collate"
)

func TestCommonPatternsAreTranslated(t *testing.T) {
	for pattern, want := range map[string]Fidelity{
		`^[A-Z]{2}\d+$`:                   Captures,
		`(\d{4})-(\d\d)-(\d\d)`:           Captures,
		`^(\w+)\s+(.*)$`:                  Captures,
		`([^@]+)@(.+)\.(com|org)`:         Captures,
		`^https?://(?:www\.)?([^/]+)/.*$`: Captures,
		`(?i)\y[[:alpha:]]+\y`:            Captures,
		`(jan|february|mar)`:              Captures,
		`^\s+|\s+$`:                       Captures,
		`<(.*?)>`:                         Captures,
		`(a|ab)(c|bcd)(d*)`:               Extent,
		`(\w+,)*`:                         Extent,
		`(.*?)(l+)(.*)`:                   Existence,
		`(a|b)c+?`:                        Existence,
		`(a)\1`:                           None,
		`a(?=b)`:                          None,
	} {
		p, err := Compile(pattern, "", collate.C)
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		if p.fidelity != want {
			t.Errorf("%s: got fidelity %d, want %d", pattern, p.fidelity, want)
		}
	}
}

func TestHugePatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{
		strings.Repeat("(", 1_000_000) + "a",
		"(((a{255}){255}){255})",
		`(a{99})(\1{99})(\2{99})(\3{99})`,
		"(?=((a{255}){255}){255})",
	} {
		if _, err := Compile(pattern, "", collate.C); !errors.Is(err, ErrUnsupported) {
			t.Errorf("%.50s: got %v", pattern, err)
		}
	}
}

func TestSlowSearchesStop(t *testing.T) {
	text := []byte(strings.Repeat("a", 100_000))
	for _, pattern := range []string{`(a*)*\1b\1|(a*)(a*)(a*)\2\3\4(?=c)|(a+)+\5\5$(?<!\A)`, `(?=a*b)`, `(?=(?=a*b)|a*c)`} {
		p, err := Compile(pattern, "", collate.C)
		if err != nil {
			t.Fatal(err)
		}
		asked := 0
		p.Stopped = func() bool {
			asked++
			return asked > 10
		}
		p.First(text, Captures)
		if asked <= 10 {
			t.Errorf("%s asked only %d times whether to stop", pattern, asked)
		}
	}
}
