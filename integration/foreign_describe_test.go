package integration

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
)

// describer calls a source's Describe as the catalog does.
type describer struct {
	source   source.Source
	registry *catalog.Registry
	last     *catalog.Description
}

func newDescriber(t *testing.T, url string) *describer {
	t.Helper()
	opened, err := kinds.Open("x", url, source.Options{Quota: pool.NewQuota(1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return &describer{source: opened, registry: catalog.NewRegistry()}
}

// expect checks the tables and their numbers of columns, or with "the same" that the last description is returned.
func (d *describer) expect(t *testing.T, want string) {
	t.Helper()
	description, err := d.source.Describe(t.Context(), d.registry, d.last)
	if err != nil {
		t.Fatal(err)
	}
	got := "the same"
	if description != d.last {
		var tables []string
		for _, table := range description.Tables {
			tables = append(tables, fmt.Sprint(table.Name, ":", len(table.Attributes)))
		}
		got = fmt.Sprint(tables)
	}
	d.last = description
	if got != want {
		t.Errorf("the description is %s, want %s", got, want)
	}
}

func TestMySQLDescribe(t *testing.T) {
	t.Parallel()
	m := newMySQL(t, "CREATE TABLE a (x int, y int); CREATE TABLE b (x int)")
	clerk := "clerk_" + m.name
	m.exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'x'; GRANT SELECT (x) ON a TO %[1]s", clerk))
	_, address, _ := strings.Cut(m.url, "@")
	d := newDescriber(t, "mysql://"+clerk+":x@"+address)
	for _, step := range [][2]string{
		{"DO 0", "[a:1]"},
		{"DO 0", "the same"},
		{"GRANT SELECT (y) ON a TO " + clerk, "[a:2]"},
		{"GRANT SELECT ON * TO " + clerk, "[a:2 b:1]"},
		{"CREATE VIEW c AS SELECT 1 AS one", "[a:2 b:1 c:1]"},
		{"CREATE INDEX i ON a (x)", "[a:2 b:1 c:1]"},
		{"CREATE INDEX j ON a (x, y)", "[a:2 b:1 c:1]"},
		{"DO 0", "the same"},
		{"REVOKE SELECT ON * FROM " + clerk, "[a:2]"},
	} {
		m.exec(t, step[0])
		d.expect(t, step[1])
	}
}

func TestSQLiteDescribe(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"DELETE", "WAL"} {
		path := filepath.Join(t.TempDir(), "app.db")
		copyOver(t, path, sqliteImage(t, mode, 2, ""))
		d := newDescriber(t, "sqlite:"+path)
		d.expect(t, "[t:2]")
		runSQLite(t, path, "INSERT INTO t VALUES (1, '')")
		d.expect(t, "the same")
		runSQLite(t, path, "CREATE TABLE u (x)")
		d.expect(t, "[t:2 u:1]")
		expectFilesBeside(t, path)

		// It takes no lock, or it would wait for this one.
		db, err := sql.Open("sqlite3", path)
		newForeign(t, db, err, "", path, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
		d.expect(t, "the same")
	}
}
