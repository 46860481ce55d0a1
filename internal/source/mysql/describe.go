package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

// These do not join, which information_schema does slowly. They show only what the user has some privilege on.
const (
	tablesSQL = `SELECT table_name, table_type = 'VIEW', IFNULL(table_rows, -1), data_length, IF(table_type = 'VIEW', '', table_comment),
  table_type IN ('SEQUENCE', 'TEMPORARY')
FROM information_schema.tables WHERE table_schema = DATABASE()`
	viewsSQL  = `SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()`
	fieldsSQL = `SELECT table_name, column_name, CONCAT_WS(' ', IF(data_type = 'set', data_type, column_type), collation_name),
  is_nullable, column_comment, column_key = 'PRI', extra LIKE '%VIRTUAL%', ` + fieldChecksum + `
FROM information_schema.columns WHERE table_schema = DATABASE()`
	fieldsOrder = " ORDER BY ordinal_position"
	// The sum of these tells whether any column has changed, without sending them.
	fieldChecksum = `CRC32(CONCAT_WS(' ', HEX(table_name), HEX(column_name), ordinal_position, HEX(column_type), HEX(collation_name),
  HEX(is_nullable), HEX(column_key), HEX(extra), HEX(column_comment)))`
	checksumSQL = "SELECT IFNULL(SUM(" + fieldChecksum + "), 0) FROM information_schema.columns WHERE table_schema = DATABASE()"
	indexesSQL  = `SELECT table_name, index_name, column_name, non_unique, cardinality
FROM information_schema.statistics WHERE table_schema = DATABASE() AND index_type IN ('BTREE', 'HASH') ORDER BY index_name, seq_in_index`
	foreignKeysSQL = `SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE()
ORDER BY constraint_name, ordinal_position`
	actionsSQL = `SELECT table_name, constraint_name, update_rule, delete_rule
FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()`
)

// inspect runs a query of information_schema. MariaDB leaves out a table that it could not lock, with only a warning.
func (c *conn) inspect(ctx context.Context, sql string) ([][]string, error) {
	rows, err := adapter.Texts(ctx, c, sql)
	if err != nil || c.started { // A transaction asks only about tables that it has locked.
		return rows, err
	}
	warnings, err := adapter.Texts(ctx, c, "SHOW WARNINGS")
	if slices.Contains(adapter.Across(warnings, 1), strconv.Itoa(lockTimeout)) {
		return nil, adapter.ErrBeingChanged
	}
	return rows, err
}

// byTable runs a query whose first column names a table, and returns the rest of each row under that name.
func (c *conn) byTable(ctx context.Context, sql string) (map[string][][]string, error) {
	rows, err := c.inspect(ctx, sql)
	return groupByTable(rows), err
}

func groupByTable(rows [][]string) map[string][][]string {
	grouped := map[string][][]string{}
	for _, row := range rows {
		grouped[row[0]] = append(grouped[row[0]], row[1:])
	}
	return grouped
}

// number reads a figure of the server's. NULL is 0.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

const (
	// defining names the kinds of statement that can change a table's description and leave its columns as they are.
	defining = renaming + ", " + redefining + ", 'Com_create_index', 'Com_drop_index', 'Com_analyze'"
	// estimateLife is how long estimates are kept while nothing else changes.
	estimateLife = time.Minute
	// maxListings is how often the tables are listed in a row while they keep changing.
	maxListings = 5
)

func (c *conn) Describe(ctx context.Context, known string) (adapter.Listing, error) {
	if err := c.renew(ctx); err != nil {
		return adapter.Listing{}, err
	}
	defer func() {
		if !c.briefly("SET lock_wait_timeout = DEFAULT") {
			c.sever()
		}
	}()
	if _, err := c.ask(ctx, fmt.Sprint("SET lock_wait_timeout = ", adapter.DescribePatience.Seconds())); err != nil {
		return adapter.Listing{}, err
	}
	listing, err := c.list(ctx, known)
	if fault, is := errors.AsType[*adapter.ReportedError](err); is && fault.Code == pgerr.LockNotAvailable {
		err = adapter.ErrBeingChanged
	}
	return listing, err
}

// list lists the tables until it has seen them stand still. A listing holds no lock, and can miss a table that is being swapped.
func (c *conn) list(ctx context.Context, known string) (listing adapter.Listing, err error) {
	statements, err := c.countStatements(ctx, defining)
	if err != nil {
		return listing, err
	}
	epoch := fmt.Sprint(statements, time.Now().Truncate(estimateLife).Unix(), " ")
	var listed string
	for range maxListings {
		sum, err := c.inspect(ctx, checksumSQL)
		if err != nil {
			return listing, err
		}
		checksum := sum[0][0]
		if checksum == listed || listed == "" && listing.Tables == nil && epoch+checksum == known {
			listing.Version = epoch + checksum
			break
		}
		listing.Tables, listed, err = c.tables(ctx)
		if err != nil {
			return listing, err
		}
	}
	return listing, nil
}

// tables also returns what checksumSQL would for them, or nothing if its queries disagree.
func (c *conn) tables(ctx context.Context) (all []*adapter.Table, checksum string, err error) {
	var tables, views, fields, indexes, keys, actions map[string][][]string
	for into, sql := range map[*map[string][][]string]string{
		&tables: tablesSQL, &views: viewsSQL, &fields: fieldsSQL + fieldsOrder, &indexes: indexesSQL, &keys: foreignKeysSQL, &actions: actionsSQL,
	} {
		*into, err = c.byTable(ctx, sql)
		if err != nil {
			return nil, "", err
		}
	}
	sum, agree := int64(0), true
	for _, name := range slices.Sorted(maps.Keys(fields)) { // A view whose tables have gone has none.
		for _, field := range fields[name] {
			sum += int64(number(field[6]))
		}
		row := []string{"0", "-1", "0", "", "0"} // All that a statement needs is the fields.
		if tables[name] == nil {
			agree = false
		} else {
			row = tables[name][0]
		}
		if row[4] == "1" {
			continue
		}
		table := &adapter.Table{
			Name: name, IsView: row[0] == "1", Rows: number(row[1]), Bytes: int64(number(row[2])), Comment: row[3],
			Indexes: indexesOf(indexes[name]), ForeignKeys: foreignKeysOf(keys[name], actions[name]),
		}
		for _, view := range views[name] {
			table.Definition = view[0]
		}
		table.Fields, err = c.fieldsOf(ctx, name, table.IsView, fields[name], nil)
		if err != nil {
			return nil, "", err
		}
		all = append(all, table)
	}
	if err := c.markHiddenColumns(ctx, all); err != nil {
		return nil, "", err
	}
	if !agree {
		return all, "", nil
	}
	return all, strconv.FormatInt(sum, 10), nil
}

// description is what the server says of one table: the rows of kindSQL, of fieldsOfSQL and, if it has been asked, of createdSQL.
type description struct{ kind, fields, created [][]string }

func kindSQL(table string) string {
	return "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = " + literal(table)
}

func fieldsOfSQL(table string) string {
	return fieldsSQL + " AND table_name = " + literal(table) + fieldsOrder
}

func createdSQL(table string) string { return "SHOW CREATE TABLE " + adapter.QuoteName(table) }

func (c *conn) Fields(ctx context.Context, table string) (_ []adapter.Field, err error) {
	d, fetched := c.fetched[table]
	delete(c.fetched, table)
	if !fetched {
		d.kind, err = c.inspect(ctx, kindSQL(table))
		if err != nil {
			return nil, err
		}
		d.fields, err = c.inspect(ctx, fieldsOfSQL(table))
		if err != nil {
			return nil, err
		}
	}
	// The server may have matched names in another case too.
	isView := slices.Contains(adapter.Across(groupByTable(d.kind)[table], 0), "VIEW")
	rows := groupByTable(d.fields)[table]
	c.computed[table] = isComputed(isView, rows)
	return c.fieldsOf(ctx, table, isView, rows, d.created)
}

// isComputed reports whether reading a table computes some of its columns, so that the session's time zone may matter.
func isComputed(isView bool, fields [][]string) bool {
	return isView || slices.Contains(adapter.Across(fields, 5), "1")
}

// mariaJSON is what MariaDB makes of JSON. Only a constraint tells it from other text, and of that only SHOW CREATE TABLE tells
// a user who can merely read.
const mariaJSON = "longtext utf8mb4_bin"

// fieldsOf asks for the rows of createdSQL if it needs them, and has not been given them.
func (c *conn) fieldsOf(ctx context.Context, table string, isView bool, rows, created [][]string) (fields []adapter.Field, err error) {
	if created == nil && slices.ContainsFunc(rows, func(row []string) bool { return row[1] == mariaJSON }) {
		created, err = adapter.Texts(ctx, c, createdSQL(table))
		c.hasJSON[table] = err == nil
		if fault, is := errors.AsType[*adapter.ReportedError](err); err != nil && (!is || fault.Code == pgerr.QueryCanceled || fault.Code == pgerr.LockNotAvailable) {
			return nil, err
		}
	}
	computed := isComputed(isView, rows)
	for _, row := range rows {
		f := adapter.Field{Name: row[0], Declaration: row[1], NotNull: row[2] == "NO", Comment: row[3], InPrimaryKey: row[4] == "1"}
		if f.Declaration == mariaJSON && len(created) > 0 && strings.Contains(created[0][1], "CHECK (json_valid("+adapter.QuoteName(f.Name)+"))") {
			f.Declaration = "json"
		}
		if computed {
			f.Declaration = inComputedTable + f.Declaration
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
