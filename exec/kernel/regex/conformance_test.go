//go:build !serverless

package regex_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var patternCount = flag.Int("patterns", 2500, "how many random patterns to try per collation")

type generator struct{ *rand.Rand }

func (g generator) pick(choices string) string {
	fields := strings.Split(choices, " ")
	return fields[g.IntN(len(fields))]
}

func (g generator) join(most int, part func() string) (joined string) {
	for range g.IntN(most + 1) {
		joined += part()
	}
	return joined
}

// pattern mostly uses few letters, so that there is more than one way to match.
func (g generator) pattern(depth int, lazy string) string {
	return g.join(4, func() (item string) {
		switch n := g.IntN(20); {
		case n < 5 && depth > 0:
			item = g.pick("( ( (?:") + g.pattern(depth-1, lazy) + ")"
		case n == 5:
			return g.pick(`| | | ^ $ \A \Z \y \Y \m \M`)
		case n == 6:
			item = g.pick(`\d \w \s \D \W \S \n \b \B \. \x41 \u00e9 é É A 1 - { } ] \1 \`)
		case n == 7:
			item = g.pick("[ [^") + g.join(3, func() string {
				return g.pick(`a B é a-c A-b - ] [ ^ \n \w \D \- \] [:alpha:] [:upper:] [:space:] [:punct:] [:blank:]`)
			}) + "]"
		default:
			item = g.pick("a a a b b c . [ab] [^a] ab")
		}
		if g.IntN(2) == 0 {
			item += g.pick("* * + + ? ? {2} {1,2} {0,2} {1,} {1,1}") + g.pick(lazy)
		}
		return item
	})
}

func (g generator) text() string {
	if g.IntN(3) > 0 {
		return g.join(8, func() string { return g.pick("a a b b c") })
	}
	return g.join(6, func() string { return g.pick("a b A B é É 1 _ - $ \n \n \t \x1c \u00a0 \u212a ] \\") })
}

// describe shows matches in the way that the query does.
func describe(p *regex.Pattern, text []byte, template string, global bool) string {
	var shown []byte
	done := 0
	replace := func(m regex.Match) bool {
		shown, done = m.AppendReplacement(append(shown, text[done:m.Start()]...), text, []byte(template)), m.End()
		return true
	}
	if global {
		p.All(text, replace)
	} else if m := p.First(text); m != nil {
		replace(m)
	}
	return string(append(shown, text[done:]...))
}

// absentGroups tells the groups that took no part from those that are empty.
func absentGroups(p *regex.Pattern, text []byte) (absent string) {
	m := p.First(text)
	for n := min(p.Groups, 1); m != nil && n <= p.Groups; n++ {
		_, ok := m.Group(text, n)
		absent += fmt.Sprint(!ok)
	}
	return absent
}

func TestRandomPatternsAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	for name, collation := range map[string]*collate.Collation{
		"C":         collate.C,
		"und-x-icu": {Spec: collate.Spec{Provider: collate.ICU, Locale: "und"}},
	} {
		g := generator{rand.New(rand.NewPCG(uint64(len(name)), 1))}
		query := `SELECT regexp_like(t, $1, $2)::text, regexp_replace(t, $1, $3, $2 || $4),
				(SELECT coalesce(string_agg((g IS NULL)::text, ''), '') FROM unnest(regexp_match(t, $1, $2)) g)
			FROM unnest(string_to_array($5 COLLATE "` + name + `", ';')) t`
		for range *patternCount {
			source, flags := g.pattern(2, []string{"", "", "", "?", " ?"}[g.IntN(5)]), g.pick("    i i n p w in")
			p := regex.Compile(source, flags, collation)
			if p.Fidelity == regex.None {
				continue
			}
			template, global, texts := `<\&>`, "", make([]string, 12)
			if p.Fidelity == regex.Captures {
				template = `<\&|\1|\2|\3|\4|\5>`
			}
			if p.Repeatable() {
				global = "g"
			}
			for i := range texts {
				texts[i] = g.text()
			}
			params := [][]byte{[]byte(source), []byte(flags), []byte(template), []byte(global), []byte(strings.Join(texts, ";"))}
			result := conn.ExecParams(t.Context(), query, params, []uint32{25, 25, 25, 25, 25}, nil, nil).Read()
			if result.Err != nil {
				t.Errorf("%q with flags %q was translated, but: %v", source, flags, result.Err)
			}
			for i, want := range result.Rows {
				text := []byte(texts[i])
				got := []string{fmt.Sprint(p.Matches(text)), describe(p, text, template, global != ""), absentGroups(p, text)}
				for column, level := range []regex.Fidelity{regex.Existence, regex.Extent, regex.Captures} {
					if p.Answers(text, level) && got[column] != string(want[column]) {
						t.Errorf("%q with flags %q on %q under %s: got %q, want %q", source, flags, text, name, got[column], want[column])
					}
				}
			}
		}
	}
}
