package regex_test

import (
	"strings"
	"testing"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/value/collate"
)

func TestCommonPatternsAreTranslated(t *testing.T) {
	for pattern, want := range map[string]regex.Fidelity{
		`^[A-Z]{2}\d+$`:                      regex.Captures,
		`(\d{4})-(\d\d)-(\d\d)`:              regex.Captures,
		`^(\w+)\s+(.*)$`:                     regex.Captures,
		`([^@]+)@(.+)\.(com|org)`:            regex.Captures,
		`^https?://(?:www\.)?([^/]+)/.*$`:    regex.Captures,
		`(?i)\m[[:alpha:]]+\M`:               regex.Captures,
		`(jan|february|mar)`:                 regex.Captures,
		`^\s+|\s+$`:                          regex.Captures,
		`<(.*?)>`:                            regex.Captures,
		`(a|ab)(c|bcd)(d*)`:                  regex.Extent,
		`(\w+,)*`:                            regex.Extent,
		`(.*?)(l+)(.*)`:                      regex.Existence,
		`(a)\1`:                              regex.None,
		`a(?=b)`:                             regex.None,
		`(`:                                  regex.None,
		strings.Repeat("(", 1_000_000) + "a": regex.None,
	} {
		if got := regex.Compile(pattern, "", collate.C).Fidelity; got != want {
			t.Errorf("%.50s: got fidelity %d, want %d", pattern, got, want)
		}
	}
}
