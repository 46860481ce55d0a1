//go:build !serverless

package eval

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
	"pgsmj/internal/source/postgres"
)

func TestMain(m *testing.M) {
	status := m.Run()
	if err := pgtest.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// delegating returns an environment with one source, which the script has set up.
func delegating(t *testing.T, script string) (*Env, *catalog.Catalog) {
	t.Helper()
	database := pgtest.Database(t)
	pgtest.Exec(t, pgtest.ConnectTo(t, database), script)
	s, err := postgres.New("a", pgtest.Cluster(t).URL(database), source.Options{Quota: pool.NewQuota(1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	keeper, err := catalog.NewKeeper(t.Context(), catalog.Config{Sources: &catalog.Sources{
		Configured: []catalog.Server{{Name: "a"}},
		Login: func(string, *definition.Server, string) catalog.Login {
			return catalog.Login{Open: func() (catalog.Source, error) { return s, nil }}
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	settings := &value.Settings{Settings: datetime.Settings{Zone: datetime.UTC}, ExtraFloatDigits: 1}
	delegator := &source.Delegator{Ctx: t.Context(), Settings: settings, Evaluators: []source.Evaluator{s}}
	return &Env{Settings: settings, Delegator: delegator}, keeper.For(catalog.Operator)
}

func TestDelegatedSetsArriveInPages(t *testing.T) {
	env, c := delegating(t, `CREATE FUNCTION upto(n int) RETURNS SETOF text IMMUTABLE STRICT LANGUAGE sql
		AS 'SELECT rpad(i::text, CASE n WHEN 50 THEN 100000 ELSE 6 END) FROM generate_series(1, n) i'`)
	input := &algebra.Column{Type: value.Int4}
	g, err := CompileGenerator(env, []*algebra.Column{input}, algebra.NewCall(c.Functions("", "upto")[0], input.Ref()))
	if err != nil {
		t.Fatal(err)
	}
	// One row's results outgrow a page by their number, and another's by their size.
	counts := value.NewVector(value.Int4, 7)
	counts.Ints, counts.Nulls[2] = []int64{3, 70_000, 0, 0, 50, 40_000, 1}, true
	if err := g.Start(&value.Batch{Rows: counts.Len(), Columns: []*value.Vector{counts}}); err != nil {
		t.Fatal(err)
	}
	for _, row := range []int{0, 1, 2, 3, 4, 6} {
		var got int64
		err := g.Each(row, func(d value.Datum) error {
			got++
			if strings.TrimSpace(string(d.Bytes)) != fmt.Sprint(got) {
				return fmt.Errorf("result %d is %.10q", got, d.Bytes)
			}
			return nil
		})
		if err != nil || got != counts.Ints[row] {
			t.Errorf("row %d: %d results, %v; want %d", row, got, err, counts.Ints[row])
		}
	}
}
