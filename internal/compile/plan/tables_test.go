package plan_test

import (
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// table describes a source's table. Its first column is its primary key.
type table struct {
	name    string
	rows    float64
	columns []column
}

// column describes a column, whose type is named as its source would. An index leads with it if it is indexed.
type column struct {
	name, typ string
	distinct  float64
	indexed   bool
	collation value.OID // if it is not the default
}

// The collations of the PostgreSQL sources. The default is "C". No host has the locale of "elvish", so only a source can sort by it.
const (
	defaultCollation value.OID = 100
	elvish           value.OID = 20_000
)

// tables has what the cases in testdata read, by source. crm and billing are PostgreSQL, shop is MySQL, and notes is SQLite.
var tables = map[string][]table{
	"crm": {
		{"regions", 20, []column{
			{name: "id", typ: "int4"},
			{name: "name", typ: "text", distinct: 20},
			{name: "parent", typ: "int4", distinct: 4},
		}},
		{"customers", 100_000, []column{
			{name: "id", typ: "int4"},
			{name: "name", typ: "text", distinct: 90_000},
			{name: "region", typ: "int4", distinct: 20},
			{name: "band", typ: "int4", distinct: 1000},
			{name: "nickname", typ: "text", distinct: 5000, collation: elvish},
		}},
	},
	"billing": {
		{"invoices", 2_000_000, []column{
			{name: "id", typ: "int8"},
			{name: "customer", typ: "int4", distinct: 100_000, indexed: true},
			{name: "region", typ: "int4", distinct: 20},
			{name: "amount", typ: "numeric", distinct: 5000},
			{name: "issued", typ: "date", distinct: 1000},
		}},
		{"payments", 3_000_000, []column{
			{name: "id", typ: "int8"},
			{name: "invoice", typ: "int8", distinct: 2_000_000, indexed: true},
			{name: "customer", typ: "int4", distinct: 100_000},
			{name: "payer", typ: "text", distinct: 5000},
		}},
	},
	"shop": {
		{"orders", 500_000, []column{
			{name: "id", typ: "int"},
			{name: "customer", typ: "int", distinct: 50_000, indexed: true},
			{name: "status", typ: "varchar(20) utf8mb4_general_ci"},
			{name: "total", typ: "decimal(10,2)"},
		}},
	},
	"notes": {
		{"calls", 5000, []column{
			{name: "id", typ: "rowid"},
			{name: "customer", typ: "INTEGER"},
			{name: "topic", typ: "TEXT"},
			{name: "minutes", typ: "REAL"},
		}},
	},
}

// balances returns a materialized view with the columns customer, owed and name, which is sorted by the first.
func balances(text *collate.Collation) *algebra.Table {
	run := &algebra.Run{
		Rows: 1_000_000, Bytes: 30 << 20, Key: []int{0}, Distinct: 100_000,
		Refreshed: time.Date(1999, time.December, 31, 23, 0, 0, 0, time.UTC), // an hour before synctest's clock starts
	}
	return &algebra.Table{
		Source: algebra.StoredSource, Schema: "public", Name: "balances", Rows: float64(run.Rows), Bytes: run.Bytes,
		View: new(algebra.View), Stored: &algebra.Stored{Run: run},
		Attributes: []*algebra.Attribute{
			{Name: "customer", Number: 1, Type: value.Int4, Typmod: value.NoTypmod, Distinct: float64(run.Distinct)},
			{Name: "owed", Number: 2, Type: value.Numeric, Typmod: value.NoTypmod},
			{Name: "name", Number: 3, Type: value.Text, Typmod: value.NoTypmod, Collation: text},
		},
	}
}
