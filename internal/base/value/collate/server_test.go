//go:build !serverless

package collate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// serverCollations defines a collation of each kind in a new database.
func serverCollations(t *testing.T) (*pgconn.PgConn, []*Collation) {
	t.Helper()
	conn := pgtest.ConnectTo(t, pgtest.Database(t))
	specs := []Spec{
		C.Spec,
		{Provider: ICU, Locale: "en"},
		{Provider: ICU, Locale: "tr-TR"},
		{Provider: ICU, Locale: "de-u-co-phonebk-kn"},
		{Provider: ICU, Locale: "und-u-ks-level2", Nondeterministic: true},
	}
	for _, row := range pgtest.Query(t, conn,
		`SELECT collcollate FROM pg_collation WHERE collname IN ('C.utf8', 'en_US.utf8', 'tr_TR.utf8')`) {
		specs = append(specs,
			Spec{Provider: Libc, Locale: row[0], Ctype: row[0]}, Spec{Provider: Libc, Locale: "C", Ctype: row[0]})
	}
	if pgtest.Cluster(t).Version() >= 17 {
		specs = append(specs, Spec{Provider: ICU, Locale: "es", Rules: "&a < z <<< Z"},
			Spec{Provider: Builtin, Locale: "C"}, Spec{Provider: Builtin, Locale: "C.UTF-8"})
	}
	var collations []*Collation
	for _, spec := range specs {
		c := &Collation{Spec: spec, Name: fmt.Sprintf("%c %s %s", spec.Provider, spec.Locale, spec.Ctype)}
		pgtest.Exec(t, conn, fmt.Sprintf("CREATE COLLATION %q (%s)", c.Name, definition(spec)))
		collations = append(collations, c)
	}
	return conn, collations
}

func definition(spec Spec) string {
	switch {
	case spec.Provider == Libc:
		return fmt.Sprintf("lc_collate = '%s', lc_ctype = '%s'", spec.Locale, spec.Ctype)
	case spec.Provider == Builtin:
		return fmt.Sprintf("provider = builtin, locale = '%s'", spec.Locale)
	case spec.Rules != "":
		return fmt.Sprintf("provider = icu, locale = '%s', rules = '%s'", spec.Locale, spec.Rules)
	}
	return fmt.Sprintf("provider = icu, locale = '%s', deterministic = %t", spec.Locale, !spec.Nondeterministic)
}

// selectOver evaluates an expression for each input s, whose position is n.
func selectOver(t *testing.T, conn *pgconn.PgConn, inputs []string, expression, order string) (results []string) {
	t.Helper()
	list, err := json.Marshal(inputs)
	if err != nil {
		t.Fatal(err)
	}
	query := fmt.Sprintf("SELECT %s FROM json_array_elements_text($1) WITH ORDINALITY AS t(s, n) ORDER BY %s",
		expression, order)
	for _, row := range pgtest.Query(t, conn, query, string(list)) {
		results = append(results, row[0])
	}
	return results
}

// randomWords returns distinct strings, a few of them too long for any fixed buffer. Unlike the probes, they sort
// alike in every release of ICU, so the server may have another than ours.
func randomWords() []string {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("a|A|b|z|i|I|ı|İ|e|é|e\u0301|É|ä|ae|ß|ss|ﬁ|ǆ|ñ|Σ|σ|я|Я|か|𐐀|1|2|10|٣| |-|_|'|\x01", "|")
	words := []string{""}
	for i := range 600 {
		word := ""
		if i%50 == 0 {
			word = strings.Repeat("ßé", 200)
		}
		for range 1 + random.IntN(5) {
			word += pieces[random.IntN(len(pieces))]
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func TestOrderAgreesWithServer(t *testing.T) {
	conn, collations := serverCollations(t)
	for _, c := range collations {
		t.Run(c.Name, func(t *testing.T) {
			collator, err := c.Collator()
			if err != nil {
				t.Fatal(err)
			}
			order := fmt.Sprintf("s COLLATE %q, n", c.Name)
			sorted := selectOver(t, conn, randomWords(), "s", order)
			ranks := selectOver(t, conn, randomWords(), fmt.Sprintf("rank() OVER (ORDER BY s COLLATE %q)", c.Name), order)
			for i := 1; i < len(sorted); i++ {
				want := -1
				if ranks[i-1] == ranks[i] {
					want = 0
				}
				checkPair(t, collator, []byte(sorted[i-1]), []byte(sorted[i]), want)
			}
		})
	}
}

// The server shares our C library, but may have brought its own ICU.
func TestProbesAcceptTheSameLibrary(t *testing.T) {
	conn, collations := serverCollations(t)
	for _, c := range collations {
		c.Reference = func() (Fingerprint, error) {
			var ranks []int
			for _, text := range selectOver(t, conn, probes, fmt.Sprintf("dense_rank() OVER (ORDER BY s COLLATE %q)", c.Name), "n") {
				rank, err := strconv.Atoi(text)
				if err != nil {
					return "", err
				}
				ranks = append(ranks, rank)
			}
			return FingerprintOf(ranks), nil
		}
		if _, err := c.Collator(); err != nil && c.Provider == ICU {
			wantRefusal(t, err)
			t.Logf("%s: %s", c.Name, pgerr.From(err).Detail)
		} else if err != nil {
			t.Errorf("%#v", err)
		}
	}
}

func checkPair(t *testing.T, collator *Collator, a, b []byte, want int) {
	t.Helper()
	if got, back := collator.Compare(a, b), collator.Compare(b, a); got != want || back != -want {
		t.Errorf("%.40q and %.40q compare as %d and back as %d, want %d", a, b, got, back, want)
	}
	if !collator.HasKeys() {
		return
	}
	keyA, keyB := collator.AppendKey([]byte("before"), a), collator.AppendKey([]byte("before"), b)
	if bytes.Compare(keyA, keyB) != want || want != 0 && bytes.HasPrefix(keyB, keyA) {
		t.Errorf("%.40q and %.40q have keys %.60x and %.60x, want order %d and no prefix", a, b, keyA, keyB, want)
	}
}

func TestCaseAgreesWithServer(t *testing.T) {
	conn, collations := serverCollations(t)
	words := append(randomWords(), "o'neil-smith 3rd a.b x_y", "TITLE Is it", "ΟΔΟΣ οδός", "a²b aⅷb aⓐb")
	for _, c := range collations {
		mapper, err := c.CaseMapper()
		if err != nil {
			t.Fatal(err)
		}
		for function, appendMapped := range map[string]func(dst, s []byte) []byte{
			"lower": mapper.AppendLower, "upper": mapper.AppendUpper,
			"initcap": func(dst, s []byte) []byte { return mapper.Append(dst, s, Initial) },
		} {
			for i, want := range selectOver(t, conn, words, fmt.Sprintf("%s(s COLLATE %q)", function, c.Name), "n") {
				if got := appendMapped([]byte("Before"), []byte(words[i])); string(got) != "Before"+want {
					t.Errorf("%s(%.40q) under %s: got %.40q, want %.40q after Before", function, words[i], c.Name, got, want)
				}
			}
		}
	}
}

func TestCompareDoesNotAllocate(t *testing.T) {
	_, collations := serverCollations(t)
	for _, c := range collations {
		collator, err := c.Collator()
		if err != nil {
			t.Fatal(err)
		}
		a, b := []byte("Émile"), []byte("emile")
		if n := testing.AllocsPerRun(100, func() { collator.Compare(a, b) }); n != 0 {
			t.Errorf("%s: %v allocations per comparison", c.Name, n)
		}
	}
}
