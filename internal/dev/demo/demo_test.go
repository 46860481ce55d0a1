//go:build !serverless

package demo

import (
	"os"
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	t.Run("PostgreSQL", func(t *testing.T) { checkRun(t, Options{}, "Sort Merge Join") })
	t.Run("SQLite", func(t *testing.T) { checkRun(t, Options{SQLite: true, customers: 5000}, "FROM `invoices`") })
}

func checkRun(t *testing.T, options Options, sign string) {
	t.Helper()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var out strings.Builder
	if err := Run(t.Context(), &out, t.Output(), options); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	for _, want := range []string{sign, query, " United States ", "(8 rows", "psql postgres://"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
