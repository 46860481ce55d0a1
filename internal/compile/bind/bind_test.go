package bind

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// shop is a source with the tables customers (id, name) and orders (id, customer, total). Each id is a primary key.
type shop struct{}

func (shop) Name() string { return "shop" }

func (shop) Describe(context.Context, *catalog.Registry, *catalog.Description) (*catalog.Description, error) {
	table := func(name, columns string, types ...*value.Type) *algebra.Table {
		t := &algebra.Table{Source: "shop", RemoteSchema: "public", Name: name}
		for i, column := range strings.Fields(columns) {
			t.Attributes = append(t.Attributes, &algebra.Attribute{Name: column, Number: int16(i + 1), Type: types[i], Typmod: value.NoTypmod})
		}
		t.PrimaryKey = t.Attributes[:1]
		return t
	}
	return &catalog.Description{Schemas: []string{"public"}, Tables: []*algebra.Table{
		table("customers", "id name", value.Int4, value.Text),
		table("orders", "id customer total", value.Int8, value.Int4, value.Numeric),
	}}, nil
}

func newEnv(t *testing.T) Env {
	t.Helper()
	sources := &catalog.Sources{
		Configured: []catalog.Server{{Name: "shop"}},
		Login: func(string, *definition.Server, string) catalog.Login {
			return catalog.Login{Open: func() (catalog.Source, error) { return shop{}, nil }}
		},
	}
	keeper, err := catalog.NewKeeper(t.Context(), catalog.Config{Sources: sources, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Close)
	return Env{Catalog: keeper.For(""), Path: catalog.Path{Database: "db"}, Settings: new(value.Settings)}
}

func parseOne(t *testing.T, sql string) *Statement {
	t.Helper()
	statements, err := Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return statements[0]
}

func TestQueriesGetPostgreSQLsNamesAndTypes(t *testing.T) {
	env := newEnv(t)
	for _, test := range [][2]string{
		{"SELECT 1, 3000000000, 1.5, 'a', NULL", "?column? int4, ?column? int8, ?column? numeric, ?column? text, ?column? text"},
		{"SELECT round(4), round(4, 1), 1 + 1::int8 AS n", "round float8, round numeric, n int8"},
		{"SELECT sum(id), sum(customer), avg(customer), count(*) FROM orders", "sum numeric, sum int8, avg numeric, count int8"},
		{"SELECT array_append(ARRAY[1], 2.5), unnest(ARRAY['a'])", "array_append _numeric, unnest text"},
		{"SELECT make_interval(days => 1), current_date, '1'::int2", "make_interval interval, current_date date, int2 int2"},
		{"SELECT * FROM customers NATURAL FULL JOIN orders", "id int8, name text, customer int4, total numeric"},
		{"SELECT shop.orders.total, c, (c).name FROM orders, customers c", "total numeric, c record, name text"},
		{"SELECT id FROM customers UNION SELECT total FROM orders", "id numeric"},
		{"SELECT total FROM orders EXCEPT ALL SELECT 1", "total numeric"},
		{"VALUES (1, NULL), (2.5, 'a')", "column1 numeric, column2 text"},
		{"SELECT * FROM generate_series(1, 2) WITH ORDINALITY g", "g int4, ordinality int8"},
		{"WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT * FROM t", "n int4"},
		{"SELECT name FROM customers GROUP BY id", "name text"},
		{"SELECT (SELECT max(total)) FROM orders", "max numeric"},
		{"SELECT rank() OVER w, lag(total) OVER w FROM orders WINDOW w AS (ORDER BY id)", "rank int8, lag numeric"},
		{"SELECT $2 AS a FROM orders WHERE id = $1 LIMIT $3", "a text, $1 int8, $2 text, $3 int8"},
	} {
		bound, err := parseOne(t, test[0]).Query(env)
		if err != nil {
			t.Errorf("%s: %v", test[0], err)
			continue
		}
		var described []string
		for i, c := range bound.Output {
			described = append(described, bound.Names[i]+" "+c.Type.Name)
		}
		for i, param := range bound.Params {
			described = append(described, fmt.Sprintf("$%d %s", i+1, param.Name))
		}
		if got := strings.Join(described, ", "); got != test[1] {
			t.Errorf("%s:\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestASubqueryInGroupByIsRecognizedWhereItIsRepeated(t *testing.T) {
	env := newEnv(t)
	for _, key := range []string{
		"(SELECT name FROM customers c WHERE c.id = customer)",
		"EXISTS (SELECT FROM customers c WHERE c.id = customer)",
		"(customer IN (SELECT id FROM customers))",
		"(total > ALL (SELECT id FROM customers))",
		"ARRAY(SELECT name FROM customers c WHERE c.id = customer)",
		"CASE (SELECT customer) WHEN 1 THEN 'one' END",
	} {
		sql := fmt.Sprintf("SELECT %[1]s, grouping(%[1]s), rank() OVER (ORDER BY %[1]s) FROM orders "+
			"GROUP BY ROLLUP (%[1]s) HAVING %[1]s IS NULL ORDER BY %[1]s::text", key)
		if _, err := parseOne(t, sql).Query(env); err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
}

// In each statement, » marks where the error points.
func TestErrorsHavePostgreSQLsCodeAndPosition(t *testing.T) {
	env := newEnv(t)
	for _, test := range []struct {
		sql  string
		code pgerr.Code
	}{
		{"SELECT * FROM »nowhere", pgerr.UndefinedTable},
		{"SELECT »totl FROM orders", pgerr.UndefinedColumn},
		{"SELECT »id FROM orders, customers", pgerr.AmbiguousColumn},
		{"SELECT »orders.id FROM orders o", pgerr.UndefinedTable},
		{"SELECT FROM orders, orders", pgerr.DuplicateAlias},
		{"SELECT FROM orders o, (SELECT »o.id) s", pgerr.UndefinedTable},
		{"SELECT FROM orders o RIGHT JOIN LATERAL (SELECT »o.id) s ON true", pgerr.InvalidColumnReference},
		{"SELECT name »+ 1 FROM customers", pgerr.UndefinedFunction},
		{"SELECT »lower(1)", pgerr.UndefinedFunction},
		{"SELECT '1' »+ '2'", pgerr.AmbiguousFunction},
		{"SELECT 1 + »'one'", pgerr.InvalidTextRepresentation},
		{"SELECT true»::date", pgerr.CannotCoerce},
		{"SELECT FROM orders WHERE »total", pgerr.DatatypeMismatch},
		{"VALUES (1), (»true)", pgerr.DatatypeMismatch},
		{"SELECT »total FROM orders GROUP BY customer", pgerr.GroupingError},
		{"SELECT (SELECT »total) FROM orders GROUP BY (SELECT customer)", pgerr.GroupingError},
		{"SELECT FROM orders WHERE »count(*) > 1", pgerr.GroupingError},
		{"SELECT sum(»count(*)) FROM orders", pgerr.GroupingError},
		{"SELECT »rank() FROM orders", pgerr.WrongObjectType},
		{"SELECT id FROM orders ORDER BY »2", pgerr.InvalidColumnReference},
		{"SELECT DISTINCT id FROM orders ORDER BY »total", pgerr.InvalidColumnReference},
		{"SELECT 1 UNION SELECT »1, 2", pgerr.SyntaxError},
		{"SELECT 1 »IN (SELECT 1, 2)", pgerr.SyntaxError},
		{"WITH RECURSIVE t(n) AS (SELECT »1 UNION ALL SELECT n + 1.5 FROM t) TABLE t", pgerr.DatatypeMismatch},
		{"SELECT $2::int", pgerr.IndeterminateDatatype},
		{"DELETE FROM orders", pgerr.ReadOnlySQLTransaction},
	} {
		_, err := parseOne(t, strings.Replace(test.sql, "»", "", 1)).Query(env)
		offset := strings.Index(test.sql, "»") + 1
		if !pgerr.Is(err, test.code) || pgerr.From(err).Offset != offset {
			t.Errorf("%s: got %#v, want %s at %d", test.sql, err, test.code, offset)
		}
	}
}

func TestAViewIsStoredWithItsNamesSpelledOut(t *testing.T) {
	env := newEnv(t)
	utility, err := parseOne(t, "CREATE VIEW v AS SELECT * /* all */ FROM customers WHERE now() > 'Jan 2 2024'").Utility()
	if err != nil {
		t.Fatal(err)
	}
	change, err := utility.(Define).Change(DefineEnv{Env: env, User: "ann"})
	if err != nil {
		t.Fatal(err)
	}
	set, _, err := env.Catalog.Defined().Apply(change)
	if err != nil {
		t.Fatal(err)
	}
	view := set.Relations[definition.Key{Schema: "public", Name: "v"}].View
	const want = "SELECT customers.id, customers.name /* all */ FROM shop.customers WHERE now() > '2024-01-02 00:00:00+00'"
	if view.SQL != want {
		t.Errorf("got  %s\nwant %s", view.SQL, want)
	}
	if inputs := lists.Map(view.Inputs, func(input definition.Input) definition.Key { return input.Key }); fmt.Sprint(inputs) != "[{shop customers}]" {
		t.Errorf("the inputs are %v", inputs)
	}
}
