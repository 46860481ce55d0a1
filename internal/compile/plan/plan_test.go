package plan_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgsmj/catalog"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/compile/plan"
	"pgsmj/internal/source"
)

var update = flag.Bool("update", false, "write the plans into testdata, in place of comparing them")

// TestPlans plans the cases in testdata, over the tables in tables_test.go. Blank lines separate the cases, and each is
//
//	# A sentence that says what it shows.
//	set OPTION…
//	SELECT …
//	----
//	the plan, which -update writes
//
// The line of options may be left out. They are:
//
//	pushdown=off   as pgsmj.pushdown
//	join=merge     as pgsmj.join_method
//	workers=N      the most partitions; 4 unless it is set
//	sealed=SOURCE  as --source-sealed
//	TABLE.rows=N   what the table's source estimates for a filtered scan of it; unless it is set, the source gives no estimate
//	param=N        the value of the next integer parameter
//	generic        make the plan that a prepared statement keeps
//	show=asked     also show the statements that the sources were asked to estimate
//	show=json      show the plan as EXPLAIN (FORMAT JSON) does
func TestPlans(t *testing.T) {
	current := newCatalog(t)
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			// The clock stands still there, so now() and a materialized view's age are always the same.
			synctest.Test(t, func(t *testing.T) { checkFile(t, current, path) })
		})
	}
}

func checkFile(t *testing.T, current *catalog.Catalog, path string) {
	const divider = "\n----\n"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	cases := strings.Split(strings.TrimSpace(string(text)), "\n\n")
	for i, c := range cases {
		input, want, _ := strings.Cut(c, divider)
		got := parseCase(t, input).explain(t, current)
		if got != want && !*update {
			t.Errorf("%s\n---- got\n%s\n---- want\n%s\n---- If the change is meant, run go test ./internal/compile/plan -update", input, got, want)
		}
		cases[i] = input + divider + got
	}
	if !*update {
		return
	}
	if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

type testCase struct {
	sql                          string
	options                      plan.Options
	rows                         map[string]float64 // by table
	generic, showAsked, showJSON bool

	mu    sync.Mutex // The sources are asked at once.
	asked []string
}

func parseCase(t *testing.T, input string) *testCase {
	if !strings.HasPrefix(input, "# ") {
		t.Fatalf("this case does not say what it shows:\n%s", input)
	}
	c := &testCase{options: plan.Options{Pushdown: true, Workers: 4, BroadcastThreshold: 10 * memory.MB}, rows: map[string]float64{}}
	for line := range strings.Lines(input) {
		switch {
		case strings.HasPrefix(line, "# "):
		case strings.HasPrefix(line, "set "):
			for _, option := range strings.Fields(line)[1:] {
				c.set(t, option)
			}
		default:
			c.sql += line
		}
	}
	return c
}

func (c *testCase) set(t *testing.T, option string) {
	name, text, _ := strings.Cut(option, "=")
	number, err := strconv.Atoi(text)
	isNumber := err == nil
	switch {
	case option == "pushdown=off":
		c.options.Pushdown = false
	case option == "join=merge":
		c.options.BroadcastThreshold = -1
	case option == "generic":
		c.generic = true
	case option == "show=asked":
		c.showAsked = true
	case option == "show=json":
		c.showJSON = true
	case name == "sealed":
		c.options.Sealed = append(c.options.Sealed, text)
	case name == "workers" && isNumber:
		c.options.Workers = number
	case name == "param" && isNumber:
		c.options.Params = append(c.options.Params, value.Datum{Int: int64(number)})
	case strings.HasSuffix(name, ".rows") && isNumber:
		c.rows[strings.TrimSuffix(name, ".rows")] = float64(number)
	default:
		t.Fatalf("unknown option %q", option)
	}
}

// costs matches a step's estimates. Only the rows are kept, since nothing is chosen by the rest.
var costs = regexp.MustCompile(`\(cost=\S+ (rows=\d+) width=\d+\)`)

// explain returns the case's plan, or the error of planning it.
func (c *testCase) explain(t *testing.T, current *catalog.Catalog) string {
	c.connect(t.Context(), current)
	statements, err := bind.Parse(c.sql)
	if err != nil {
		t.Fatalf("%s: %v", c.sql, err)
	}
	bound, err := statements[0].Query(bind.Env{Catalog: current, Settings: c.options.Env.Settings})
	if err != nil {
		t.Fatalf("%s: %v", c.sql, err)
	}
	var made *plan.Plan
	if c.generic {
		made = plan.Generic(bound.Query, bound.Params, c.options)
	} else {
		made, err = plan.New(bound.Query, c.options)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("ERROR %s: %s", pgerr.From(err).Code, pgerr.From(err).Message)
	case made == nil:
		return "No generic plan"
	}
	lines := made.Explain(plan.Explanation{Costs: true, JSON: c.showJSON})
	if made.Lookup != nil {
		lines = append(lines, "Runs as a lookup")
	}
	if c.showAsked {
		lines = append(lines, slices.Sorted(slices.Values(c.asked))...)
	}
	return costs.ReplaceAllString(strings.Join(lines, "\n"), "($1)")
}

// connect gives the case's options the catalog's sources.
func (c *testCase) connect(ctx context.Context, current *catalog.Catalog) {
	settings := &value.Settings{ExtraFloatDigits: 1}
	settings.Now = datetime.FromTime(time.Now())
	delegator := &source.Delegator{Ctx: ctx, Settings: settings}
	c.options.Env = &eval.Env{Settings: settings, Delegator: delegator, DefaultCollation: current.DefaultCollation}
	c.options.Dialects = map[string]source.Dialect{}
	for _, s := range current.Sources() {
		s := s.(*offlineSource)
		c.options.Dialects[s.name] = s.dialect(c.estimate)
		if s.postgres != nil && !slices.Contains(c.options.Sealed, s.name) {
			delegator.Evaluators = append(delegator.Evaluators, s.postgres)
		}
	}
}

// estimate stands for one round trip to a source.
func (c *testCase) estimate(queries []*source.Query) []float64 {
	estimates := make([]float64, len(queries))
	asked := "Asked " + queries[0].Source + ":"
	for i, query := range queries {
		asked += "\n  " + query.SQL
		if _, isFiltered := query.Plan.(*algebra.Filter); isFiltered {
			estimates[i] = c.rows[query.Tables[0].Name]
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked = append(c.asked, asked)
	return estimates
}
