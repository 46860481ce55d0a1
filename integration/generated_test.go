package integration

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/integration/querygen"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var (
	queryCount = flag.Int("queries", 500, "how many queries TestGenerated runs")
	firstSeed  = flag.Uint64("seed", 1, "the seed of TestGenerated's first schema; the next ones count up from it")
	duration   = flag.Duration("duration", 0, "how long TestGenerated goes on to further schemas, in place of -queries")
	onlyQuery  = flag.Int("only", -1, "the one query of that schema to run, and to print with the schema")
	without    = flag.String("without", "", "features for TestGenerated to leave out, such as window,cte")
)

const (
	minSchemas       = 4
	queriesPerSchema = 500 // enough to make up for creating three databases
	maxFailures      = 20
)

// TestGenerated compares pgsmj with PostgreSQL on random queries. For a long run, with progress:
//
//	go test ./integration -run TestGenerated -v -timeout 0 -duration 10m -seed 1000
func TestGenerated(t *testing.T) {
	features, err := querygen.ParseFeatures(*without)
	if err != nil {
		t.Fatal(err)
	}
	run := &generatedRun{without: features, start: time.Now(), refusals: map[string]bool{}}
	if *onlyQuery >= 0 {
		run.checkSchema(t, *firstSeed, *onlyQuery, 1)
		return
	}
	if *duration > 0 {
		for seed := *firstSeed; time.Since(run.start) < *duration && !run.hasSeenEnough(); seed++ {
			t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) { run.checkSchema(t, seed, 0, queriesPerSchema) })
		}
		return
	}
	share := max(1, min(*queryCount/minSchemas, queriesPerSchema))
	for seed, left := *firstSeed, *queryCount; left > 0; seed, left = seed+1, left-share {
		t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) {
			t.Parallel()
			if !run.hasSeenEnough() {
				run.checkSchema(t, seed, 0, min(share, left))
			}
		})
	}
}

// generatedRun is the tally that the schemas of a run share.
type generatedRun struct {
	without []querygen.Feature
	start   time.Time

	mu                        sync.Mutex
	queries, withRows, failed int
	reported                  int
	refusals                  map[string]bool // the errors already reported
}

func (r *generatedRun) checkSchema(t *testing.T, seed uint64, first, count int) {
	schema := querygen.NewSchema(seed)
	data := newDataSet(t, dataSetup{options: schema.Options, shared: schema.Shared, a: schema.A, b: schema.B, m: schema.M, s: schema.S})
	// Some queries have dozens of joins, and some need PostgreSQL to compute for them without reading a table of it.
	proxy := startProxy(t, data, 512*memory.MB, withDataDir(t.TempDir()), computing)
	conn, reference := proxy.connect(t), pgtest.ConnectTo(t, data.reference)
	pgtest.Exec(t, conn, "SET pgsmj.force_spill = on;"+schema.Stored) // which gives them many blocks

	for number := first; number < first+count && !r.hasSeenEnough(); number++ {
		query := schema.Query(number, r.without)
		if *onlyQuery >= 0 {
			t.Logf("\n\\database %s\n\\source shared\n%s\\source a\n%s\\source b\n%s\\source m\n%s\\source s\n%s\n%s",
				schema.Options, schema.Shared, schema.A, schema.B, schema.M.Script, schema.S.Script, schema.Stored+query.SQL)
		}
		found := compareGenerated(t, conn, reference, query)
		if !r.record(found) {
			continue
		}
		query = schema.Shrink(query, func(simpler querygen.Query) bool {
			again := compareGenerated(t, conn, reference, simpler)
			if again.kind != found.kind {
				return false
			}
			found = again
			return true
		})
		t.Errorf("-seed=%d -only=%d -without=%s (binary: %t), shrunk to\n%s\n%s",
			seed, number, *without, query.Binary, strings.TrimSpace(query.Tuning+query.Session+"\n"+query.SQL), found.difference)
	}
	proxy.checkNothingLeft(t)

	r.mu.Lock()
	defer r.mu.Unlock()
	t.Logf("%d queries so far, %.0f a second: %d returned rows, %d failed",
		r.queries, float64(r.queries)/time.Since(r.start).Seconds(), r.withRows, r.failed)
}

// record counts a query, and says whether it is a failure to report. An error is reported only once.
func (r *generatedRun) record(found finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queries++
	if found.hasRows {
		r.withRows++
	}
	if found.kind == "" {
		return false
	}
	r.failed++
	if r.refusals[found.kind] {
		return false
	}
	r.refusals[found.kind] = found.kind != wrongAnswer
	r.reported++
	return true
}

func (r *generatedRun) hasSeenEnough() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reported >= maxFailures
}

const wrongAnswer = "wrong answer"

// finding is the outcome of one query.
type finding struct {
	kind       string // empty, wrongAnswer, or an error's code and message
	difference string
	hasRows    bool
}

func compareGenerated(t *testing.T, conn, reference *pgconn.PgConn, query querygen.Query) finding {
	t.Helper()
	pgtest.Exec(t, reference, "RESET ALL;"+query.Session)
	want := askGenerated(t, reference, query)
	if want.err != nil && (want.err.Code == string(pgerr.InternalError) || want.err.Code == string(pgerr.FeatureNotSupported)) {
		t.Logf("PostgreSQL itself fails, so there is nothing to compare with: %s", want.outcome())
		return finding{}
	}
	if want.err != nil && want.err.Code != query.Failure {
		return finding{
			kind:       "reference " + errorKind(want.err),
			difference: "the generator is at fault: the reference gives " + want.outcome(),
		}
	}
	pgtest.Exec(t, conn, "RESET ALL;"+query.Tuning+query.Session)
	got := askGenerated(t, conn, query)
	if got.err == nil && want.err == nil && !slices.Equal(got.columns, want.columns) {
		// Folding a CASE can uncover a type modifier, so PostgreSQL may describe a statement and its plan differently.
		statement, err := reference.Prepare(t.Context(), "", query.SQL, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i := range statement.Fields {
			if query.Binary {
				statement.Fields[i].Format = pgtype.BinaryFormatCode
			}
		}
		want.columns = describeColumns(statement.Fields)
	}
	found := finding{difference: got.difference(want, query.Ordered), hasRows: len(want.rows) > 0}
	switch {
	case found.difference == "":
	case got.err != nil:
		found.kind = errorKind(got.err)
	default:
		found.kind = wrongAnswer
	}
	return found
}

// unsignedNaNs rewrites the binary forms of a negative NaN in an answer. It equals the positive one, so a plan may pick either.
var unsignedNaNs = strings.NewReplacer(
	`"\xff\xf8\x00\x00\x00\x00\x00\x00"`, `"\x7f\xf8\x00\x00\x00\x00\x00\x00"`,
	`"\xff\xc0\x00\x00"`, `"\x7f\xc0\x00\x00"`)

func askGenerated(t *testing.T, conn *pgconn.PgConn, query querygen.Query) answer {
	t.Helper()
	got := ask(t, conn, query.SQL, query.Binary)
	for i, row := range got.rows {
		got.rows[i] = unsignedNaNs.Replace(row)
	}
	return got
}

// errorKind leaves out the digits of a message, which differ with the names in a query.
func errorKind(err *pgconn.PgError) string {
	return err.Code + strings.Join(strings.FieldsFunc(err.Message, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
