package bind

import (
	"testing"

	"pgsmj/internal/base/pgerr"
)

func TestDropTableRefusesANameOfFourParts(t *testing.T) {
	if utility, err := parseOne(t, "DROP TABLE extra.db.pg_temp.t").Utility(); !pgerr.Is(err, pgerr.SyntaxError) {
		t.Errorf("got %v, %v", utility, err)
	}
}

func TestExplainReadsOptionsAsPostgreSQLDoes(t *testing.T) {
	env := newEnv(t)
	bound, err := parseOne(t, "EXPLAIN (ANALYZE 1, VERBOSE 'On', COSTS false, TIMING 0, FORMAT JSON) SELECT").Query(env)
	if err != nil {
		t.Fatal(err)
	}
	if want := (Explain{Analyze: true, Verbose: true, Summary: true, JSON: true}); *bound.Explain != want {
		t.Errorf("got %+v, want %+v", *bound.Explain, want)
	}
	for _, options := range []string{"COSTS '1'", "FORMAT"} {
		if _, err := parseOne(t, "EXPLAIN ("+options+") SELECT").Query(env); !pgerr.Is(err, pgerr.SyntaxError) {
			t.Errorf("%s gave %v", options, err)
		}
	}
}
