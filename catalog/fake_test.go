package catalog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

var errDown = errors.New("nobody answers")

// fakeSource has tables of one text column each, which a test can change, and can be taken down.
type fakeSource struct {
	name      string
	collation *collate.Spec // its default, if it has collations

	mu      sync.Mutex
	tables  []string // each schema.table
	changed bool
	err     error
	reads   int
}

func newSource(name string, tables ...string) *fakeSource {
	return &fakeSource{name: name, tables: tables}
}

func (s *fakeSource) Name() string { return s.name }

func (s *fakeSource) setTables(tables ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables, s.changed = tables, true
}

func (s *fakeSource) setError(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

func (s *fakeSource) readCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads
}

func (s *fakeSource) Describe(_ context.Context, registry *Registry, last *Description) (*Description, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	if s.err != nil {
		return nil, s.err
	}
	if last != nil && !s.changed {
		return last, nil
	}
	s.changed = false
	d := new(Description)
	var collation *collate.Collation
	if s.collation != nil {
		collation = registry.OfferDefault(s.name, collate.NewDefault(*s.collation))
		d.Collations = []*collate.Collation{collation}
	}
	for _, qualified := range s.tables {
		schema, name, _ := strings.Cut(qualified, ".")
		if !slices.Contains(d.Schemas, schema) {
			d.Schemas = append(d.Schemas, schema)
		}
		column := &algebra.Attribute{Name: "note", Number: 1, Type: value.Text, Typmod: value.NoTypmod, Collation: collation}
		d.Tables = append(d.Tables, &algebra.Table{Source: s.name, RemoteSchema: schema, Name: name, Attributes: []*algebra.Attribute{column}})
	}
	return d, nil
}

type collatingSource struct{ *fakeSource }

func (collatingSource) DefinesCollations() {}

func configure(fakes ...*fakeSource) *Sources {
	sources := new(Sources)
	byName := map[string]Source{}
	for _, s := range fakes {
		sources.Configured = append(sources.Configured, Server{Name: s.name})
		byName[s.name] = s
		if s.collation != nil {
			byName[s.name] = collatingSource{s}
		}
	}
	sources.Login = func(name string, _ *definition.Server, _ string) Login {
		return Login{Open: func() (Source, error) { return byName[name], nil }}
	}
	return sources
}

func openKeeper(t *testing.T, sources *Sources, dataDir string) *Keeper {
	t.Helper()
	k, err := NewKeeper(t.Context(), Config{Sources: sources, DataDir: dataDir, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func startKeeper(t *testing.T, fakes ...*fakeSource) *Keeper {
	t.Helper()
	k := openKeeper(t, configure(fakes...), "")
	t.Cleanup(k.Close)
	return k
}

// soon is later than every reading so far, however coarse the clock.
func soon() time.Time { return time.Now().Add(time.Second) }

func refresh(t *testing.T, k *Keeper) error {
	return k.Refresh(t.Context(), k.For(""), soon(), func(string) bool { return true })
}

// wantTable checks what a dotted name means: a table's schema and name, or else a SQLSTATE.
func wantTable[T string | pgerr.Code](t *testing.T, c *Catalog, written string, want T, path ...string) {
	t.Helper()
	name, err := NameOf(strings.Split(written, "."))
	if err != nil {
		t.Fatal(err)
	}
	var got string
	table, err := c.Table(name, Path{Database: "db", Schemas: path})
	if err != nil {
		got = string(pgerr.From(err).Code)
	} else {
		got = table.Schema + "." + table.Name
	}
	if got != string(want) {
		t.Errorf("%s on the path %q is %s (%v), want %s", written, path, got, err, want)
	}
}

// createView applies the creation of a view in public.
func createView(t *testing.T, d *Draft, name, owner string) {
	t.Helper()
	view := &definition.Relation{Key: definition.Key{Schema: "public", Name: name}, Owner: owner, View: &definition.View{SQL: "SELECT"}}
	if _, _, err := d.Apply(t.Context(), func(e *definition.Editor) error { return e.CreateRelation(view) }); err != nil {
		t.Fatal(err)
	}
}

func commitView(t *testing.T, k *Keeper, name, owner string) {
	t.Helper()
	d := k.NewDraft(owner)
	createView(t, d, name, owner)
	if err := d.Commit(); err != nil {
		t.Fatal(err)
	}
}
