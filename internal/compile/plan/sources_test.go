package plan_test

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"testing"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
	"pgsmj/internal/source/mysql"
	"pgsmj/internal/source/pool"
	"pgsmj/internal/source/postgres"
	"pgsmj/internal/source/sqlite"
)

// offlineSource describes one entry of tables, and has the real dialect of its kind of database. It never connects.
type offlineSource struct {
	name        string
	description *catalog.Description
	postgres    *postgres.Source // or else
	adapter     *adapter.Source
}

func (s *offlineSource) Name() string { return s.name }

func (s *offlineSource) Describe(ctx context.Context, registry *catalog.Registry, _ *catalog.Description) (*catalog.Description, error) {
	if s.description != nil {
		return s.description, nil
	}
	var err error
	options := source.Options{Quota: pool.NewQuota(2)}
	switch s.name {
	case "shop":
		s.adapter, err = mysql.New(s.name, "mysql://reader@offline.invalid/shop", options)
	case "notes":
		s.adapter, err = sqlite.New(s.name, "sqlite:offline.db", options)
	default:
		s.postgres, s.description, err = postgres.Offline(ctx, s.name, document(tables[s.name]), registry)
	}
	if s.adapter != nil {
		s.description = s.adapter.DescribeOffline(listing(tables[s.name]))
	}
	return s.description, err
}

// dialect returns the source's own, but for its estimates.
func (s *offlineSource) dialect(estimate estimator) source.Dialect {
	if s.postgres != nil {
		return postgresDialect{s.postgres, estimate}
	}
	return adapterDialect{s.adapter, estimate}
}

type estimator func([]*source.Query) []float64

type postgresDialect struct {
	*postgres.Source
	estimate estimator
}

func (d postgresDialect) Estimate(_ context.Context, queries []*source.Query) []float64 {
	return d.estimate(queries)
}

type adapterDialect struct {
	*adapter.Source
	estimate estimator
}

func (d adapterDialect) Estimate(_ context.Context, queries []*source.Query) []float64 {
	return d.estimate(queries)
}

// newCatalog returns a catalog of all the tables, and the materialized view.
func newCatalog(t *testing.T) *catalog.Catalog {
	keeper, err := catalog.NewKeeper(t.Context(), catalog.Config{
		Log: slog.New(slog.DiscardHandler),
		Sources: &catalog.Sources{
			Configured: []catalog.Server{{Name: "crm"}, {Name: "billing"}, {Name: "shop"}, {Name: "notes"}},
			Login: func(name string, _ *definition.Server, _ string) catalog.Login {
				return catalog.Login{Open: func() (catalog.Source, error) { return &offlineSource{name: name}, nil }}
			},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Close)
	shared := keeper.For("")
	return shared.ForSession("", []*algebra.Table{balances(shared.DefaultCollation)})
}

// document returns what describe.sql would, on a PostgreSQL 17 that has the tables.
func document(tables []table) []byte {
	type object = map[string]any
	const rowsPerPage = 100
	var functions []value.OID
	for _, f := range slices.Concat(builtin.AllFunctions(), builtin.AllOperators()) {
		functions = append(functions, f.OID)
	}
	var described []object
	for i, t := range tables {
		var columns []object
		var indexes []algebra.Index
		for at, c := range t.columns {
			number, typ := int16(at+1), builtin.TypeNamed(c.typ)
			if typ.Collatable {
				c.collation = cmp.Or(c.collation, defaultCollation)
			}
			columns = append(columns, object{
				"Name": c.name, "Number": number, "Type": typ.OID, "Typmod": value.NoTypmod, "Collation": c.collation,
				"Distinct": cmp.Or(c.distinct, t.rows), "NotNull": at == 0,
			})
			if at == 0 || c.indexed {
				indexes = append(indexes, algebra.Index{Method: "btree", Columns: []int16{number}, Keys: 1, Valid: true, Primary: at == 0})
			}
		}
		described = append(described, object{
			"OID": int(value.FirstUserOID) + i, "Schema": "public", "Name": t.name, "Kind": "r",
			"Selectable": true, "Visible": true, "Heap": true, "Analyzed": true, "Rows": t.rows, "Pages": int(t.rows)/rowsPerPage + 1,
			"PrimaryKey": []int{1}, "Columns": columns, "Indexes": indexes,
		})
	}
	encoded, err := json.Marshal(object{
		"Version": 170000, "Encoding": "UTF8", "CanExport": true, "Isolation": "read committed", "MoneyScale": 2,
		"Schemas": []string{"public"}, "Functions": functions, "Tables": described,
		"Collations": []object{
			{"OID": defaultCollation, "Schema": "pg_catalog", "Name": "default", "Provider": "c", "Locale": "C", "Ctype": "C", "Deterministic": true},
			{"OID": elvish, "Schema": "public", "Name": "elvish", "Provider": "c", "Locale": "qya_ME", "Ctype": "qya_ME", "Deterministic": true},
			{"OID": elvish + 1, "Schema": "public", "Name": "elvish_nocase", "Provider": "c", "Locale": "qya_ME", "Ctype": "qya_ME"},
		},
	})
	if err != nil {
		panic(err)
	}
	return encoded
}

// listing returns the tables as MySQL or SQLite would list them.
func listing(tables []table) (listed []*adapter.Table) {
	for _, t := range tables {
		next := &adapter.Table{Name: t.name, Rows: t.rows}
		for at, c := range t.columns {
			isKey := at == 0
			next.Fields = append(next.Fields, adapter.Field{Name: c.name, Declaration: c.typ, NotNull: isKey, InPrimaryKey: isKey})
			if isKey || c.indexed {
				next.Indexes = append(next.Indexes, adapter.Index{
					Name: c.name, Columns: []string{c.name}, Unique: isKey, Primary: isKey, Distinct: c.distinct,
				})
			}
		}
		listed = append(listed, next)
	}
	return listed
}
