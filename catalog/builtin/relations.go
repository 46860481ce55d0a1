package builtin

import (
	"strconv"
	"strings"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// otherVersions has the columns that PostgreSQL 15, 16 or 18 has and 17 lacks. A client may ask for any version's.
var otherVersions = map[string]string{
	"pg_class":       "relallfrozen:int4*",
	"pg_collation":   "colliculocale:text",
	"pg_constraint":  "conenforced:bool* conperiod:bool*",
	"pg_database":    "daticulocale:text",
	"pg_publication": "pubgencols:char*",
}

// ownViews are pgsmj's, as rows of relations.csv. Their OIDs are in a range that PostgreSQL keeps for forks.
var ownViews = [][]string{
	{"9900", "pg_catalog", "pg_stat_progress_query", "v", "pid:int4 usename:name query_start:timestamptz " +
		"phase:text rows_read:int8 rows_expected:int8 bytes_spilled:int8 rows_sent:int8"},
	{"9901", "pg_catalog", "pg_stat_matviews", "v", "relid:oid schemaname:name matviewname:name matviewowner:name readers:_text " +
		"refreshed:timestamptz age:interval rows:int8 bytes:int8 sort_key:_text"},
}

// systemRows is the planner's guess for every system relation.
const systemRows = 1000

// Relations returns the relations of pg_catalog and information_schema.
var Relations = sync.OnceValue(func() (relations []*algebra.Table) {
	for _, row := range append(rows("relations.csv"), ownViews...) {
		table := &algebra.Table{Source: algebra.SystemSource, OID: oid(row[0]), Schema: row[1], Name: row[2], IsView: row[3] == "v", Rows: systemRows}
		for i, column := range strings.Fields(row[4] + " " + otherVersions[table.Name]) {
			column, notNull := strings.CutSuffix(column, "*")
			parts := strings.Split(column+":-1", ":") // name, type and modifier
			a := &algebra.Attribute{
				Name: parts[0], Number: int16(i + 1), Type: TypeNamed(parts[1]), Typmod: int32(must(strconv.Atoi(parts[2]))), NotNull: notNull,
			}
			table.Attributes = append(table.Attributes, a)
			if a.Type.Collatable {
				a.Collation = collate.C
			}
			if a.Name == "oid" && notNull {
				table.PrimaryKey = []*algebra.Attribute{a}
			}
		}
		relations = append(relations, table)
	}
	return relations
})

var relationsByName = sync.OnceValue(func() map[[2]string]*algebra.Table {
	byName := map[[2]string]*algebra.Table{}
	for _, table := range Relations() {
		byName[[2]string{table.Schema, table.Name}] = table
	}
	return byName
})

// Relation returns a relation of pg_catalog or information_schema, or nil.
func Relation(schema, name string) *algebra.Table { return relationsByName()[[2]string{schema, name}] }

// TableOID is the system column that says which catalog a row is from. Descriptions and dependencies are keyed by it.
var TableOID = &algebra.Attribute{Name: "tableoid", Number: -6, Type: value.ObjectID, Typmod: value.NoTypmod, NotNull: true}
