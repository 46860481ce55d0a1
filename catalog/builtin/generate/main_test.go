package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/catalog/system"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
)

// Package builtin reads columns by position, so a query that has changed since its file was written would go unnoticed.
func TestEachFileHasItsQuerysColumns(t *testing.T) {
	files, err := filepath.Glob("../*.csv")
	if got, want := lists.Map(files, filepath.Base), slices.Sorted(maps.Keys(tables)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the files are %q (%v), and the queries are for %q", got, err, want)
	}
	keeper, err := catalog.NewKeeper(t.Context(), catalog.Config{Sources: new(catalog.Sources)})
	if err != nil {
		t.Fatal(err)
	}
	defer keeper.Close()
	env := bind.Env{Catalog: keeper.For(""), Settings: &value.Settings{Objects: &system.View{Catalog: keeper.For("")}}}
	for _, file := range files {
		parsed, err := bind.Parse(tables[filepath.Base(file)])
		if err != nil {
			t.Fatalf("the query for %s: %v", file, err)
		}
		bound, err := parsed[0].Query(env)
		if err != nil {
			t.Fatalf("the query for %s: %v", file, err)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header, _, _ := bytes.Cut(data, []byte("\n"))
		if columns := strings.Join(bound.Names, ","); columns != string(header) {
			t.Errorf("%s has the columns %s, and its query %s", file, header, columns)
		}
	}
}
