package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// testdata/chapter has a file for each section of PostgreSQL's chapter on functions. A line is what follows SELECT, and may read the
// table t. A line that starts with # is a comment. Three marks are known, in this order:
//
//	refused: soundex('a')       pgsmj needs a PostgreSQL source for it, and fails with 0A000
//	error: sqrt(-1)             PostgreSQL fails too
//	pg16: erf(0) ==> 0          an older server lacks it or answers otherwise, so the rows or the SQLSTATE are written out
var chapterLine = regexp.MustCompile(`^(refused: )?(error: )?(?:pg(\d+): )?(.*?)(?: ==> (.*))?$`)

// chapterTable means the same to SQLite and to PostgreSQL.
const chapterTable = `
	CREATE TABLE t (id bigint, name text, team text, amount numeric(10,2), score double precision, day date, at timestamp, host text, doc text);
	INSERT INTO t VALUES
		(1, 'Åsa Berg', 'red', 1250.5, 0.5, '2024-01-31', '2024-01-31 08:15:00', '10.1.2.3', '{"a": 1, "tags": ["x", "y"]}'),
		(2, 'bob stone', 'red', 80, 2.25, '2024-02-29', '2024-02-29 23:59:59.5', '192.168.0.17', '{"a": 2.5, "b": {"c": null}}'),
		(3, 'Chloé', 'blue', 0.07, -1.5, '2024-03-10', '2024-03-10 02:30:00', '2001:db8::1', '[1, 2, 3]'),
		(4, 'DAN', 'blue', 80, 4, '2023-12-25', '2023-12-25 12:00:00', '10.1.200.9', '{}'),
		(5, NULL, 'blue', NULL, NULL, NULL, NULL, NULL, NULL);`

// chapterExpression is one line of the sample.
type chapterExpression struct {
	sql            string
	refused, fails bool
	since          int    // the first version of PostgreSQL that can judge it
	written        string // the answer, if since is set
}

func readChapterSection(t *testing.T, path string) (expressions []chapterExpression) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(content), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		match := chapterLine.FindStringSubmatch(line)
		since, _ := strconv.Atoi(match[3]) // It is 0 with no mark.
		expressions = append(expressions, chapterExpression{
			sql: "SELECT " + match[4], refused: match[1] != "", fails: match[2] != "", since: since, written: match[5],
		})
	}
	return expressions
}

func (e chapterExpression) check(t *testing.T, conn, reference *pgconn.PgConn) {
	t.Helper()
	switch {
	case e.refused:
		expectError(t, conn, e.sql, pgerr.FeatureNotSupported)
	case e.since > 0 && e.fails:
		expectError(t, conn, e.sql, pgerr.Code(e.written))
	case e.since > 0:
		expectRows(t, conn, e.sql, e.written)
	}
	if e.since > pgtest.Cluster(t).Version() {
		return
	}
	want := ask(t, reference, e.sql, false)
	if e.fails != (want.err != nil) {
		t.Errorf("%s\nPostgreSQL gives %s", e.sql, want.outcome())
	}
	if e.refused {
		return
	}
	if difference := ask(t, conn, e.sql, false).difference(want, true); difference != "" {
		t.Errorf("%s\n%s", e.sql, difference)
	}
}

func TestChapterWithNoPostgreSQLSource(t *testing.T) {
	t.Parallel()
	const leastExpressions, leastPercent = 300, 95
	const settings = "SET TimeZone = 'America/New_York'"
	file := newSQLite(t, chapterTable)
	conn := startProxy(t, new(dataSet), defaultBudget, func(c *engine.Config) {
		c.Sources = []engine.Source{{Name: "s", URL: file.url}}
	}).connect(t)
	pgtest.Exec(t, conn, settings)
	reference := pgtest.ConnectTo(t, pgtest.Database(t, "ENCODING 'UTF8' LOCALE 'C.UTF-8'"))
	pgtest.Exec(t, reference, chapterTable+"CREATE EXTENSION fuzzystrmatch; CREATE EXTENSION pg_trgm; CREATE EXTENSION unaccent;"+settings)

	paths, err := filepath.Glob(filepath.Join("testdata", "chapter", "*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	total, answered := 0, 0
	for _, path := range paths {
		expressions := readChapterSection(t, path)
		for _, e := range expressions {
			total++
			if !e.refused {
				answered++
			}
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			for _, e := range expressions {
				e.check(t, conn, reference)
			}
		})
	}
	figures := fmt.Sprintf("%d of %d expressions are answered", answered, total)
	if total < leastExpressions || 100*answered < leastPercent*total {
		t.Errorf("%s, want %d%% of at least %d", figures, leastPercent, leastExpressions)
	}
	t.Log(figures)
}
