package integration

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
)

var oneRow = dataSetup{a: "CREATE TABLE t AS SELECT 1 AS n"}

// Each query is tried at a depth that must work, at one just under the limit, and beyond it. A pass that is exponential
// in the depth would never end.
func TestDeepNesting(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, oneRow), defaultBudget)
	for name, c := range map[string]struct {
		query, before, core, after string
		deepest                    int
	}{
		"constants":      {"SELECT %s", "", "1", " + 0", 4480},
		"sum":            {"SELECT %s FROM a.t", "", "n", " + 0", 4480},
		"filter":         {"SELECT n FROM a.t WHERE %s = 1", "", "n", " * n", 4480},
		"group key":      {"SELECT %s FROM a.t GROUP BY 1", "", "n", " * n", 4480},
		"calls":          {"SELECT %s FROM a.t", "abs(", "n", ")", 1490},
		"searched CASE":  {"SELECT %s FROM a.t", "CASE WHEN n > 0 THEN ", "n", " END", 1490},
		"simple CASE":    {"SELECT %s FROM a.t", "CASE ", "n", " WHEN 0 THEN 0 WHEN 1 THEN 1 END", 1490},
		"subqueries":     {"SELECT n FROM %s", "(SELECT n FROM ", "a.t", ") s", 1490},
		"reused columns": {"SELECT n FROM %s WHERE n = 1", "(SELECT n * n AS n FROM ", "a.t", ") s", 1490},
		"IN subqueries":  {"%s", "SELECT n FROM (VALUES (1)) v (n) WHERE n IN (", "SELECT 1", ")", 1110},
	} {
		t.Run(name, func(t *testing.T) {
			conn := p.connect(t)
			nested := func(depth int) string {
				return fmt.Sprintf(c.query, strings.Repeat(c.before, depth)+c.core+strings.Repeat(c.after, depth))
			}
			expectRows(t, conn, nested(12), "1")
			switch got := ask(t, conn, nested(c.deepest), false); {
			case got.err == nil && len(got.rows) == 1 && got.rows[0] == `"1"`:
			case got.err == nil || got.err.Code[:2] != "53" && got.err.Code[:2] != "54" && !strings.Contains(got.err.Message, "exhausted"):
				t.Errorf("got %s %q", got.outcome(), got.rows)
			}
			expectError(t, conn, nested(2*c.deepest), pgerr.StatementTooComplex)
			p.checkNothingLeft(t)
		})
	}
}

func TestRefusalsNameTheConstruct(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, newDataSet(t, oneRow), defaultBudget).connect(t)
	for sql, construct := range map[string]string{
		"SELECT * FROM XMLTABLE('/r' PASSING '<r/>' COLUMNS c int)": "XMLTABLE",
		"SELECT ctid FROM a.t":                       "system column ctid",
		"SELECT n FROM a.t WHERE t.xmin::text = '1'": "system column xmin",
		"SELECT table_to_xml('t', true, true, '')":   "regclass",
		"COMMIT PREPARED 'x'":                        "prepared transactions",
	} {
		expectError(t, conn, sql, pgerr.FeatureNotSupported, construct)
	}
	expectRows(t, conn, "TABLE a.t", "1")
}
