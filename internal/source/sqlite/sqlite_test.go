package sqlite

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

// readAll returns the SQL and the text of a scan of the only table that a script makes.
func readAll(t *testing.T, path, script string) (statement, rows string, err error) {
	t.Helper()
	db, err := sql.Open("sqlite3", path)
	if err == nil {
		_, err = db.Exec(script)
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	s, err := New("s", "sqlite:"+path, source.Options{Quota: pool.NewQuota(1)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	description, err := s.Describe(t.Context(), catalog.NewRegistry(), nil)
	if err != nil {
		t.Fatal(err)
	}
	table := description.Tables[0]
	query := &source.Query{Tables: description.Tables, Streams: 1}
	for _, a := range table.Attributes {
		query.Columns = append(query.Columns, &algebra.Column{Type: a.Type, Table: table, Attribute: a})
	}
	query.Plan = &algebra.Scan{Table: table, Output: query.Columns}
	statement, err = s.Write(query)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := s.Connect(t.Context(), pool.Slot{})
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	reader, err := snapshot.Open(t.Context(), source.Statement{Queries: []*source.Query{query}})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var texts []string
	err = reader.Scan(query, nil).Read(t.Context(), func(b *value.Batch) error {
		for row := range b.Rows {
			for _, v := range b.Columns {
				texts = append(texts, string(v.AppendText(nil, row, new(value.Settings))))
			}
		}
		return nil
	})
	return statement, strings.Join(texts, "|"), err
}

func TestScanReadsDeclaredTypesAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	statement, rows, err := readAll(t, filepath.Join(dir, "shop.db"), `PRAGMA journal_mode = WAL;
CREATE TABLE t (id INTEGER PRIMARY KEY, price DECIMAL(6,2), paid BOOLEAN, at DATETIME, loose);
INSERT INTO t VALUES (1, 2.5, 1, '2024-03-01T12:00:00+02:00', 7)`)
	if want := "SELECT +`id`, +`price`, +`paid`, +`at`, +`loose` FROM `t`"; statement != want {
		t.Errorf("got  %s\nwant %s", statement, want)
	}
	if want := "1|2.50|t|2024-03-01 10:00:00|7"; rows != want || err != nil {
		t.Errorf("got %s, %v; want %s", rows, err, want)
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}

func TestValuesThatDoNotFitAreErrors(t *testing.T) {
	for declaration, literal := range map[string]string{"INT": "'many'", "BOOLEAN": "2", "DATE": "'01/02/03'", "TEXT": "x'00'"} {
		_, _, err := readAll(t, filepath.Join(t.TempDir(), "misfit.db"), "CREATE TABLE t (c "+declaration+"); INSERT INTO t VALUES ("+literal+")")
		if !pgerr.Is(err, pgerr.DataException) {
			t.Errorf("%s as %s: got %v", literal, declaration, err)
		}
	}
}
