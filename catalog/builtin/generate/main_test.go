package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/lists"
)

// Package builtin reads columns by position, so a query that has changed since its file was written would go unnoticed.
func TestEachFileHasItsQuerysColumns(t *testing.T) {
	files, err := filepath.Glob("../*.csv")
	if got, want := lists.Map(files, filepath.Base), slices.Sorted(maps.Keys(tables)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the files are %q (%v), and the queries are for %q", got, err, want)
	}
	for _, file := range files {
		parsed, err := pg.Parse(tables[filepath.Base(file)])
		if err != nil {
			t.Fatalf("the query for %s: %v", file, err)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header, _, _ := bytes.Cut(data, []byte("\n"))
		if columns := strings.Join(lists.Map(parsed.Stmts[0].Stmt.GetSelectStmt().TargetList, columnName), ","); columns != string(header) {
			t.Errorf("%s has the columns %s, and its query %s", file, header, columns)
		}
	}
}

func columnName(node *pg.Node) string {
	target := node.GetResTarget()
	if target.Name != "" {
		return target.Name
	}
	parts := target.Val.GetColumnRef().Fields
	return parts[len(parts)-1].GetString_().Sval
}
