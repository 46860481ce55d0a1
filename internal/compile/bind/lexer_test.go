package bind

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"pgregory.net/rapid"
)

// A list is found by its commas and brackets, so the lexer must see exactly those that the parser's scanner does.
func TestLexerAgreesWithScanner(t *testing.T) {
	fragments := []string{
		",", "(", ")", "[", "]", " ", "\n", "\r", "'", "''", `\`, `"`, "e", "E'", "U&", "b", "x", "n", "é", "_", "$", "$$", "$a$", "$1",
		"--", "-", "/*", "*/", "*", "/", "+", "<", "1", "0x", ".", "1e", "'a,b'", `'\'`,
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 12), 200, 200).Draw(t, "texts") {
			sql := strings.Join(parts, "")
			scan, err := pg.Scan(sql)
			if err != nil {
				continue
			}
			var got, want []int
			for _, token := range scan.Tokens {
				if token.Token < 128 && strings.ContainsRune(",()[]", rune(token.Token)) {
					want = append(want, int(token.Start))
				}
			}
			l := &lexer{text: sql}
			for token := l.next(); token.kind != endToken; token = l.next() {
				if token.kind == symbolToken && strings.ContainsAny(l.textOf(token), ",()[]") {
					got = append(got, token.start)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%q has punctuation at %v, not %v", sql, want, got)
			}
		}
	})
}
