package system

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// shop is a source with a table that has a key, and another that its role may not read.
type shop struct{}

func (shop) Name() string { return "shop" }

func (shop) Describe(context.Context, *catalog.Registry, *catalog.Description) (*catalog.Description, error) {
	orders := &algebra.Table{
		Source: "shop", RemoteSchema: "public", RemoteOID: 1, Name: "orders", Comment: "what was bought",
		Attributes: []*algebra.Attribute{
			{Name: "id", Number: 1, Type: value.Int4, Typmod: value.NoTypmod, NotNull: true},
			{Name: "code", Number: 2, Type: value.Varchar, Typmod: 12 + typmodHeader},
		},
		Indexes: []*algebra.Index{{
			Name: "orders_pkey", Method: "btree", Columns: []int16{1}, Keys: 1, Options: []int16{0}, Unique: true, Definition: "USING btree (id)",
		}},
		Constraints: []*algebra.Constraint{{Name: "orders_pkey", Kind: "p", Columns: []int16{1}, Index: "orders_pkey"}},
	}
	hidden := &algebra.Table{Source: "shop", RemoteSchema: "public", RemoteOID: 2, Name: "salaries", Forbidden: true, Hidden: true}
	return &catalog.Description{Schemas: []string{"public"}, Tables: []*algebra.Table{orders, hidden}}, nil
}

func newView(t *testing.T, path ...string) *View {
	t.Helper()
	sources := &catalog.Sources{
		Configured: []catalog.Server{{Name: "shop", Wrapper: "postgres_fdw"}},
		Login: func(string, *definition.Server, string) catalog.Login {
			return catalog.Login{Open: func() (catalog.Source, error) { return shop{}, nil }}
		},
	}
	keeper, err := catalog.NewKeeper(t.Context(), catalog.Config{Sources: sources, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Close)
	return &View{
		Catalog: keeper.For("ann").ForSession("ann", nil), Path: catalog.Path{Database: "db", Schemas: path}, User: "ann",
		Session:   func(string, *Writer) {},
		ParseType: func(name string) (*value.Type, int32, error) { return builtin.TypeNamed(name), value.NoTypmod, nil },
	}
}

// read returns a relation's rows, each with "|" between its values.
func read(t *testing.T, v *View, table *algebra.Table, attributes []*algebra.Attribute) (rows []string) {
	t.Helper()
	err := v.Read(t.Context(), table, attributes, func(b *value.Batch) error {
		for row := range b.Rows {
			rows = append(rows, strings.Join(lists.Map(b.Columns, func(column *value.Vector) string {
				if column.Nulls[row] {
					return "NULL"
				}
				return string(column.AppendText(nil, row, new(value.Settings)))
			}), "|"))
		}
		return nil
	})
	if err != nil {
		t.Fatalf("%s: %v", table.Name, err)
	}
	return rows
}

// With every column read, and tableoid too, the writer reports a column that the relation does not have.
func TestEveryRelationWritesItsOwnColumns(t *testing.T) {
	v, written := newView(t), 0
	for _, table := range builtin.Relations() {
		if contents[table.Name] != nil {
			read(t, v, table, append(slices.Clip(table.Attributes), builtin.TableOID))
			written++
		}
	}
	if written != len(contents) {
		t.Errorf("%d relations have contents, but only %d of them exist", len(contents), written)
	}
}

func TestRelationsDescribeASource(t *testing.T) {
	v := newView(t)
	for _, test := range []struct{ schema, relation, columns, want string }{
		{"pg_catalog", "pg_tables", "schemaname tablename tableowner hasindexes", "shop|orders|ann|t"},
		{"pg_catalog", "pg_class", "relname relkind relnatts", "orders_pkey|i|1"},
		{"pg_catalog", "pg_indexes", "indexdef", "CREATE UNIQUE INDEX orders_pkey ON shop.orders USING btree (id)"},
		{"pg_catalog", "pg_constraint", "conname contype conkey", "orders_pkey|p|{1}"},
		{"pg_catalog", "pg_description", "description", "what was bought"},
		{"information_schema", "columns", "table_name column_name data_type character_maximum_length", "orders|code|character varying|12"},
		{"information_schema", "key_column_usage", "table_catalog column_name ordinal_position", "db|id|1"},
		{"information_schema", "check_constraints", "check_clause", "id IS NOT NULL"},
	} {
		table := builtin.Relation(test.schema, test.relation)
		rows := read(t, v, table, lists.Map(strings.Fields(test.columns), func(name string) *algebra.Attribute {
			return lists.Find(table.Attributes, func(a *algebra.Attribute) bool { return a.Name == name })
		}))
		if !slices.Contains(rows, test.want) {
			t.Errorf("%s has no row %s", test.relation, test.want)
		}
		if strings.Contains(strings.Join(rows, "\n"), "salaries") {
			t.Errorf("%s lists a table that the user may read nothing of", test.relation)
		}
	}
}

func TestReferencesAreWrittenAsThePathAllows(t *testing.T) {
	for _, test := range []struct {
		kind          *value.Type
		path          []string
		written, want string
	}{
		{value.RegClass, nil, ` SHOP . "orders"`, "orders"},
		{value.RegClass, []string{"public"}, "shop.orders", "shop.orders"},
		{value.RegClass, nil, "orders_pkey", "orders_pkey"},
		{value.RegType, nil, "_int4", "integer[]"},
		{value.RegProcedure, nil, "substr(text, int4)", "substr(text,integer)"},
		{value.RegOperator, nil, "-(none, int8)", "-(NONE,bigint)"},
		{value.RegClass, []string{"public"}, "orders", string(pgerr.UndefinedTable)},
		{value.RegClass, nil, "a.b.c.d", string(pgerr.SyntaxError)},
		{value.RegClass, nil, "two words", string(pgerr.InvalidName)},
		{value.RegNamespace, nil, "nowhere", string(pgerr.InvalidSchemaName)},
		{value.RegProc, nil, "substr", string(pgerr.AmbiguousFunction)},
	} {
		v := newView(t, test.path...)
		oid, err := v.Find(test.kind, test.written)
		got := v.Name(test.kind, oid)
		if err != nil {
			got = string(pgerr.From(err).Code)
		}
		if got != test.want {
			t.Errorf("%q::%s on the path %q is %s, want %s", test.written, test.kind, test.path, got, test.want)
		}
	}
}

func TestTypesAreFormattedWithTheirModifiers(t *testing.T) {
	v := newView(t)
	for _, test := range []struct {
		of     *value.Type
		typmod int32
		want   string
	}{
		{value.Numeric, 10<<16 + 2 + typmodHeader, "numeric(10,2)"},
		{value.Varchar.Array, 5 + typmodHeader, "character varying(5)[]"},
		{value.TimestampTZ, 3, "timestamp(3) with time zone"},
		{value.Interval, (1<<1|1<<2)<<16 | fullPrecision, "interval year to month"},
		{value.Bpchar, value.NoTypmod, "bpchar"},
	} {
		if got := v.formatType(test.of.OID, test.typmod, true); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
