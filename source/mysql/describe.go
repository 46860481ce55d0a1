package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgsmj/pgerr"
	"pgsmj/source/adapter"
)

// These do not join, which information_schema does slowly. They show only what the user has some privilege on.
const (
	tablesSQL = `SELECT table_name, table_type = 'VIEW', IFNULL(table_rows, -1), data_length, IF(table_type = 'VIEW', '', table_comment)
FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type NOT IN ('SEQUENCE', 'TEMPORARY')`
	viewsSQL  = `SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()`
	fieldsSQL = `SELECT table_name, column_name, CONCAT_WS(' ', IF(data_type IN ('enum', 'set'), data_type, column_type), collation_name),
  is_nullable, column_comment
FROM information_schema.columns WHERE table_schema = DATABASE() %s ORDER BY ordinal_position`
	indexesSQL = `SELECT table_name, index_name, column_name, non_unique, cardinality
FROM information_schema.statistics WHERE table_schema = DATABASE() AND index_type IN ('BTREE', 'HASH') ORDER BY index_name, seq_in_index`
	foreignKeysSQL = `SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE()
ORDER BY constraint_name, ordinal_position`
	actionsSQL = `SELECT table_name, constraint_name, update_rule, delete_rule
FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()`
)

// byTable runs a query whose first column names a table, and returns the rest of each row under that name.
func (c *conn) byTable(ctx context.Context, sql string) (map[string][][]string, error) {
	rows, err := adapter.Texts(ctx, c, sql)
	grouped := map[string][][]string{}
	for _, row := range rows {
		grouped[row[0]] = append(grouped[row[0]], row[1:])
	}
	return grouped, err
}

// number reads a figure of the server's. NULL is 0.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

func (c *conn) Tables(ctx context.Context) (all []*adapter.Table, err error) {
	var tables, views, fields, indexes, keys, actions map[string][][]string
	for into, sql := range map[*map[string][][]string]string{
		&tables: tablesSQL, &views: viewsSQL, &fields: fmt.Sprintf(fieldsSQL, ""), &indexes: indexesSQL, &keys: foreignKeysSQL, &actions: actionsSQL,
	} {
		if *into, err = c.byTable(ctx, sql); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		row := tables[name][0]
		table := &adapter.Table{
			Name: name, IsView: row[0] == "1", Rows: number(row[1]), Bytes: int64(number(row[2])), Comment: row[3],
			Indexes: indexesOf(indexes[name]), ForeignKeys: foreignKeysOf(keys[name], actions[name]),
		}
		for _, view := range views[name] {
			table.Definition = view[0]
		}
		if table.Fields, err = c.fieldsOf(ctx, name, fields[name]); err != nil {
			return nil, err
		} else if len(table.Fields) > 0 { // A view whose tables have gone has none.
			all = append(all, table)
		}
	}
	return all, nil
}

func (c *conn) Lock(ctx context.Context, table string) ([]adapter.Field, error) {
	// With only LIMIT 0, MySQL would compute a view that has one row.
	if _, err := adapter.Texts(ctx, c, "SELECT 1 FROM DUAL WHERE 0 AND EXISTS (SELECT 1 FROM "+adapter.QuoteName(table)+")"); err != nil {
		return nil, err
	}
	fields, err := c.byTable(ctx, fmt.Sprintf(fieldsSQL, "AND table_name = "+literal(table)))
	if err != nil {
		return nil, err
	}
	return c.fieldsOf(ctx, table, fields[table])
}

// mariaJSON is what MariaDB makes of JSON. Only a constraint tells it from other text, and of that only SHOW CREATE TABLE tells
// a user who can merely read.
const mariaJSON = "longtext utf8mb4_bin"

func (c *conn) fieldsOf(ctx context.Context, table string, rows [][]string) (fields []adapter.Field, err error) {
	var created [][]string
	if slices.ContainsFunc(rows, func(row []string) bool { return row[1] == mariaJSON }) {
		created, err = adapter.Texts(ctx, c, "SHOW CREATE TABLE "+adapter.QuoteName(table))
		if fault, is := errors.AsType[*adapter.ReportedError](err); err != nil && (!is || fault.Code == pgerr.QueryCanceled) {
			return nil, err
		}
	}
	for _, row := range rows {
		f := adapter.Field{Name: row[0], Declaration: row[1], NotNull: row[2] == "NO", Comment: row[3]}
		if f.Declaration == mariaJSON && len(created) > 0 && strings.Contains(created[0][1], "CHECK (json_valid("+adapter.QuoteName(f.Name)+"))") {
			f.Declaration = "json"
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func indexesOf(rows [][]string) (indexes []adapter.Index) {
	for _, group := range adapter.Groups(rows) {
		first := group[0]
		indexes = append(indexes, adapter.Index{
			Name: first[0], Columns: adapter.Across(group, 1), Primary: first[0] == "PRIMARY", Unique: first[2] == "0", Distinct: number(first[3]),
		})
	}
	return indexes
}

func foreignKeysOf(rows, actions [][]string) (keys []adapter.ForeignKey) {
	for _, group := range adapter.Groups(rows) {
		key := adapter.ForeignKey{Table: group[0][2], Columns: adapter.Across(group, 1), Referenced: adapter.Across(group, 3)}
		if at := slices.IndexFunc(actions, func(action []string) bool { return action[0] == group[0][0] }); at >= 0 {
			key.OnUpdate, key.OnDelete = actions[at][1], actions[at][2]
		}
		keys = append(keys, key)
	}
	return keys
}

// Estimate takes the server's word only where it has looked in an index. Elsewhere it would say "all the rows".
func (c *conn) Estimate(ctx context.Context, sql string) float64 {
	if !strings.Contains(sql, " WHERE ") {
		return 0
	}
	rows, err := c.Query(ctx, "EXPLAIN "+sql)
	if err != nil {
		return 0
	}
	names := rows.Columns()
	steps, _ := adapter.ReadTexts(rows) // Whatever is wrong, running the query will report it.
	access, count := slices.Index(names, "type"), slices.Index(names, "rows")
	if len(steps) != 1 || access < 0 || count < 0 || !slices.Contains([]string{"const", "ref", "range", "index_merge"}, steps[0][access]) {
		return 0
	}
	return number(steps[0][count])
}
