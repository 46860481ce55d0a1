//go:build !serverless

package regex_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var patternCount = flag.Int("patterns", 500, "how many random patterns to try per collation")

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
		switch n := g.IntN(23); {
		case n < 5 && depth > 0:
			item = g.pick("( ( (?:") + g.pattern(depth-1, lazy) + ")"
		case n == 20 && depth > 0:
			return g.pick("(?= (?! (?<= (?<!") + g.pattern(depth-1, lazy) + ")"
		case n == 21:
			item = g.pick(`\1 \1 \2 (a|b)\1 (.*)\1`)
		case n == 22 && g.IntN(4) == 0:
			item = g.pick("( ) * {1 {3,2} \\q \\0 \\141 \\18 \\cJ \\U00000061 \\u61 (?#c) (?i) (?z) ***= ***: [[:<:]] [[:>:]] \t #c\n σ ǅ ß")
		case n == 5:
			return g.pick(`| | | ^ $ \A \Z \y \Y \m \M`)
		case n == 6:
			item = g.pick(`\d \w \s \D \W \S \n \b \B \. \x41 \u00e9 é É A 1 - { } ] \1 \`)
		case n == 7:
			item = g.pick("[ [^") + g.join(3, func() string {
				return g.pick(`a B é a-c A-b - ] [ ^ \n \w \D \- \] [:alpha:] [:upper:] [:space:] [:punct:] [:blank:] à-ü \W [.a.] [=b=] [:no:]`)
			}) + "]"
		default:
			item = g.pick("a a a b b c . [ab] [^a] ab")
		}
		if g.IntN(2) == 0 {
			item += g.pick("* * + + ? ? {2} {1,2} {0,2} {1,} {1,1} {0} {2,3}") + g.pick(lazy)
		}
		return item
	})
}

func (g generator) text() string {
	if g.IntN(3) > 0 {
		return g.join(8, func() string { return g.pick("a a b b c") })
	}
	return g.join(6, func() string { return g.pick("a b A B é É 1 _ - $ \n \n \t \x1c \u00a0 \u212a Σ ς ǅ ٣ € ] \\") })
}

// describe shows matches in the way that the query does.
func describe(p *regex.Pattern, text []byte, template string) string {
	var shown []byte
	done := 0
	p.All(text, 0, regex.Needs([]byte(template)), func(m regex.Match) bool {
		shown, done = m.AppendReplacement(append(shown, text[done:m.Start()]...), text, []byte(template)), m.End()
		return true
	})
	return string(append(shown, text[done:]...))
}

// absentGroups tells the groups that took no part from those that are empty.
func absentGroups(p *regex.Pattern, text []byte) (absent string) {
	m := p.First(text, regex.Captures)
	for n := min(p.Groups, 1); m != nil && n <= p.Groups; n++ {
		_, ok := m.Group(text, n)
		absent += fmt.Sprint(!ok)
	}
	return absent
}

// hostedCollations returns this host's collations that the server has too.
func hostedCollations(t *testing.T) (collations []*collate.Collation) {
	t.Helper()
	names := []string{"C", "und-x-icu", "en_US.utf8"}
	if pgtest.Cluster(t).Version() >= 17 {
		names = append(names, "pg_c_utf8")
	}
	for _, name := range names {
		c, err := collate.OnHost(name)
		if err != nil {
			t.Fatal(err)
		}
		collations = append(collations, c)
	}
	return collations
}

func TestRandomPatternsAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	for _, collation := range hostedCollations(t) {
		g := generator{rand.New(rand.NewPCG(uint64(len(collation.Name)), 1))}
		for range *patternCount {
			source, flags := g.pattern(2, []string{"", "", "", "?", " ?"}[g.IntN(5)]), g.pick("       i i i n p w in x q")
			texts := make([]string, 12)
			for i := range texts {
				texts[i] = g.text()
			}
			checkPattern(t, conn, collation, source, flags, texts)
		}
	}
}

func TestPreferencesAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	for _, source := range []string{`(a|b)c+?`, `(?:(a){1,1}?)c*`, `(^(){1,1}?){0,2}?[^a].`, `(a|ab)(c|bcd)(d*)`, `(.*?)(c+)(.*)`} {
		checkPattern(t, conn, collate.C, source, "", []string{"accc", "abcd", "bc"})
	}
}

func checkPattern(t *testing.T, conn *pgconn.PgConn, collation *collate.Collation, source, flags string, texts []string) {
	t.Helper()
	const extents, captures = `<\&>`, `<\&|\1|\2|\3|\4|\5>`
	p, err := regex.Compile(source, flags, collation)
	if errors.Is(err, regex.ErrUnsupported) {
		return
	}
	query := `SELECT regexp_like(t, $1, $2)::text, regexp_replace(t, $1, $3, $2 || 'g'), regexp_replace(t, $1, $4, $2 || 'g'),
			(SELECT coalesce(string_agg((g IS NULL)::text, ''), '') FROM unnest(regexp_match(t, $1, $2)) g)
		FROM unnest(string_to_array($5 COLLATE "` + collation.Name + `", ';')) t`
	params := [][]byte{[]byte(source), []byte(flags), []byte(extents), []byte(captures), []byte(strings.Join(texts, ";"))}
	result := conn.ExecParams(t.Context(), query, params, []uint32{25, 25, 25, 25, 25}, nil, nil).Read()
	if err != nil || result.Err != nil {
		if refusal, is := errors.AsType[*pgconn.PgError](result.Err); !is || !pgerr.Is(err, pgerr.Code(refusal.Code)) {
			t.Errorf("%q with flags %q: got %v, want %v", source, flags, err, result.Err)
		}
		return
	}
	for i, row := range result.Rows {
		text := []byte(texts[i])
		got := []string{fmt.Sprint(p.Matches(text)), describe(p, text, extents), describe(p, text, captures), absentGroups(p, text)}
		if got, want := fmt.Sprintf("%q", got), fmt.Sprintf("%q", row); got != want {
			t.Errorf("%q with flags %q on %q under %s: got %s, want %s", source, flags, text, collation.Name, got, want)
			return
		}
	}
}

func TestClassesAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	var text []rune
	for _, ends := range [][2]rune{{1, 0x5ff}, {0x660, 0x669}, {0x1e00, 0x20bf}, {0x2100, 0x218b}, {0x24b6, 0x24ea}, {0x3000, 0x30ff}} {
		for c := ends[0]; c <= ends[1]; c++ {
			if !recentlyReclassified(c) {
				text = append(text, c)
			}
		}
	}
	for _, collation := range hostedCollations(t) {
		for class := range strings.FieldsSeq("alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit") {
			source := "[[:" + class + ":]]"
			p, err := regex.Compile(source, "", collation)
			if err != nil {
				t.Fatal(err)
			}
			query := `SELECT c, c ~ $2 COLLATE "` + collation.Name + `" FROM string_to_table($1, NULL) c`
			for _, row := range pgtest.Query(t, conn, query, string(text), source) {
				if got := p.Matches([]byte(row[0])); got != (row[1] == "t") {
					t.Errorf("%+q in %s under %s: got %t", row[0], source, collation.Name, got)
				}
			}
		}
	}
}

// recentlyReclassified reports whether Unicode 16 or 17 gave c another class.
func recentlyReclassified(c rune) bool { return c == 0x295 || c >= 0x363 && c <= 0x36f }
