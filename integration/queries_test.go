package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

const (
	spillingMerge = "SET pgsmj.join_method = merge; SET pgsmj.force_spill = on;"
	noPushdown    = "SET pgsmj.pushdown = off;"
)

// variant is one way to have pgsmj run a query. None may change the answer.
type variant struct {
	name, settings string
	binary         bool
}

var variants = []variant{
	{name: "default"},
	{name: "spilling merge", settings: spillingMerge},
	{name: "no pushdown", settings: noPushdown},
	{name: "spilling merge, no pushdown", settings: spillingMerge + noPushdown},
	{name: "binary", binary: true},
	{name: "binary, spilling merge, no pushdown", settings: spillingMerge + noPushdown, binary: true},
}

// variantsFor returns all the variants. A short run has half: the default, one that changes everything, and each of the others in turn.
func variantsFor(query scriptQuery) []variant {
	if !testing.Short() {
		return variants
	}
	hardest, others := variants[3], []variant{variants[1], variants[2], variants[4], variants[5]}
	return []variant{variants[0], hardest, others[query.line%len(others)]}
}

// TestQueries runs the scripts in testdata, each on a data set of its own.
func TestQueries(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "*.sql"))
	if len(paths) == 0 {
		t.Fatal("testdata holds no scripts")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			t.Parallel()
			script := readScript(t, path)
			data := newDataSet(t, script.setup)
			proxy := startProxy(t, data, defaultBudget, func(c *engine.Config) { c.Policy.Computes = script.computes })
			reference := pgtest.ConnectTo(t, data.reference)
			for _, query := range script.queries {
				t.Run(fmt.Sprint("line_", query.line), func(t *testing.T) { checkQuery(t, proxy, reference, query) })
			}
		})
	}
}

// checkQuery reports the first variant under which pgsmj's answer is not the reference's.
func checkQuery(t *testing.T, proxy *proxy, reference *pgconn.PgConn, query scriptQuery) {
	t.Helper()
	pgtest.Exec(t, reference, "RESET ALL;"+query.session)
	want := map[bool]answer{false: ask(t, reference, query.sql, false), true: ask(t, reference, query.sql, true)}
	if (want[false].err != nil) != query.fails {
		t.Fatalf("%s\nthe case is at fault: the reference gives %s", query.sql, want[false].outcome())
	}

	conn := proxy.connect(t)
	for _, variant := range variantsFor(query) {
		if variant.binary && query.textOnly {
			continue
		}
		pgtest.Exec(t, conn, "RESET ALL;"+variant.settings+query.session)
		got := ask(t, conn, query.sql, variant.binary)
		if difference := got.difference(want[variant.binary], query.ordered); difference != "" {
			t.Fatalf("%s\n[%s] %s", query.sql, variant.name, difference)
		}
		proxy.checkNothingLeft(t)
	}
}
