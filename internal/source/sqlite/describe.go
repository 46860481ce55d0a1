package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

const (
	tablesSQL = `SELECT t.name, t.type = 'view', s.sql FROM pragma_table_list t JOIN sqlite_schema s ON s.name = t.name AND s.type IN ('table', 'view')
WHERE t.schema = 'main' AND t.type <> 'shadow' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 1`
	// A primary key that needs no index is the rowid, which can only be an integer.
	fieldsSQL = `SELECT c.name, upper(c.type), c."notnull", t.strict,
  c.pk = 1 AND t.type = 'table' AND NOT t.wr AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'), c.pk > 0,
  t.type = 'view', c.hidden > 1
FROM pragma_table_list(%s) t, pragma_table_xinfo(t.name) c WHERE t.schema = 'main' AND c.hidden <> 1 ORDER BY c.cid`
	indexesSQL = `SELECT i.name, i."unique", i.origin = 'pk', c.name FROM pragma_index_list(%s) i, pragma_index_info(i.name) c
WHERE NOT i.partial ORDER BY i.name, c.seqno`
	foreignKeysSQL = `SELECT k.id, k."from", (SELECT name FROM pragma_table_list(k."table")),
  ifnull(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)), k.on_update, k.on_delete
FROM pragma_foreign_key_list(%s) k ORDER BY k.id, k.seq`
	// No row takes less than 8 bytes.
	spanSQL = `SELECT min((SELECT max(rowid) FROM %[1]s) - (SELECT min(rowid) FROM %[1]s) + 1, page_count * page_size / 8)
FROM pragma_page_count, pragma_page_size`

	// countedRows is how far a table with no statistics is counted. Beyond that its rowids are taken to have no gaps.
	countedRows = 10_000
)

func (c *conn) Describe(ctx context.Context, known string) (adapter.Listing, error) {
	if version, err := peekVersion(ctx, c.path); err == nil && version == known {
		return adapter.Listing{Version: known}, nil
	}
	for {
		listing, err := c.list(ctx, known)
		if c.Verify() == nil || ctx.Err() != nil {
			return listing, cmp.Or(ctx.Err(), err)
		}
		c.Discard()
	}
}

func (c *conn) list(ctx context.Context, known string) (listing adapter.Listing, err error) {
	patient := ctx
	if known != "" { // The first description has no older one to fall back on.
		var cancel context.CancelFunc
		patient, cancel = context.WithTimeoutCause(ctx, adapter.DescribePatience+copyPatience, adapter.ErrBeingChanged)
		defer cancel()
	}
	err = c.begin(patient)
	if fault, is := errors.AsType[*adapter.ReportedError](err); is && fault.Code == pgerr.LockNotAvailable {
		if known != "" {
			return listing, adapter.ErrBeingChanged
		}
		fault.Code = pgerr.UnableToConnect // The source counts as down, so each statement that needs it tries again.
	}
	if err != nil {
		return listing, err
	}
	listing.Version, err = versionOf(ctx, c.transaction.db)
	if err == nil && listing.Version != known {
		listing.Tables, err = c.tables(ctx)
	}
	return listing, err
}

func (c *conn) tables(ctx context.Context) (all []*adapter.Table, err error) {
	rows, err := adapter.Texts(ctx, c, tablesSQL)
	for _, row := range rows {
		table := &adapter.Table{Name: row[0], IsView: row[1] == "1", Rows: -1}
		if table.IsView {
			table.Definition = row[2]
		}
		// One that needs a module, a function or a table that is not here is left out, so that the others can be read.
		if err := c.describe(ctx, table); err == nil {
			all = append(all, table)
		} else if fault, is := errors.AsType[*adapter.ReportedError](err); !is || fault.Code != pgerr.FDWError && fault.Code != pgerr.UndefinedTable {
			return nil, err
		}
	}
	return all, err
}

func (c *conn) Fields(ctx context.Context, table string) ([]adapter.Field, error) {
	fields, isView, err := c.declaredFields(ctx, table)
	if isView && err == nil {
		err = c.typeView(ctx, table, fields)
	}
	if err == nil && slices.ContainsFunc(fields, func(f adapter.Field) bool { return isGUID(f.Declaration) }) {
		err = c.sampleGUIDs(ctx)
	}
	if err != nil {
		return nil, err
	}
	encoding, err := adapter.Texts(ctx, c, "PRAGMA encoding")
	for i, f := range fields {
		if err == nil && encoding[0][0] != "UTF-8" && mappingOf(f.Declaration) == textMapping {
			fields[i].Declaration += inUTF16
		}
	}
	return fields, err
}

// declaredFields returns what SQLite says of a table's or a view's columns.
func (c *conn) declaredFields(ctx context.Context, table string) (fields []adapter.Field, isView bool, err error) {
	rows, err := adapter.Texts(ctx, c, fmt.Sprintf(fieldsSQL, adapter.QuoteText(table)))
	isCoreData := slices.Contains(adapter.Across(rows, 0), "Z_ENT")
	for _, row := range rows {
		isRowid := row[4] == "1"
		f := adapter.Field{Name: row[0], Declaration: row[1], NotNull: row[2] == "1" || isRowid, InPrimaryKey: row[5] == "1"}
		switch {
		case isRowid:
			f.Declaration = rowid
		case row[3] == "1" && strings.HasPrefix(f.Declaration, "INT"):
			f.Declaration = strictInteger
		case isCoreData && f.Declaration == "TIMESTAMP":
			f.Declaration = coreDataTimestamp
		case row[7] == "1" && f.Declaration == unknown:
			f.Declaration = c.samples.declarationOf(sampleKey{table, f.Name}, untypedGenerated)
		}
		fields, isView = append(fields, f), row[6] == "1"
	}
	return fields, isView, err
}

func (c *conn) describe(ctx context.Context, table *adapter.Table) (err error) {
	table.Fields, err = c.Fields(ctx, table.Name)
	if err != nil {
		return err
	}
	c.sample(ctx, table)
	if table.IsView {
		return nil
	}
	indexes, err := adapter.Texts(ctx, c, fmt.Sprintf(indexesSQL, adapter.QuoteText(table.Name)))
	if err != nil {
		return err
	}
	addIndexes(table, indexes)
	keys, err := adapter.Texts(ctx, c, fmt.Sprintf(foreignKeysSQL, adapter.QuoteText(table.Name)))
	for _, group := range adapter.Groups(keys) {
		table.ForeignKeys = append(table.ForeignKeys, adapter.ForeignKey{
			Table: group[0][2], Columns: adapter.Across(group, 1), Referenced: adapter.Across(group, 3), OnUpdate: group[0][4], OnDelete: group[0][5],
		})
	}
	c.measure(ctx, table)
	return err
}

func addIndexes(table *adapter.Table, rows [][]string) {
	// A primary key may hold NULLs, or two spellings of one value, such as 1 and '1'.
	isLoose := func(name string) bool {
		return !slices.ContainsFunc(table.Fields, func(f adapter.Field) bool {
			return f.Name == name && f.NotNull && mappingOf(f.Declaration).fidelity >= adapter.Faithful
		})
	}
	for _, group := range adapter.Groups(rows) {
		first, columns := group[0], adapter.Across(group, 3)
		table.Indexes = append(table.Indexes, adapter.Index{
			Name: first[0], Columns: columns, Unique: first[1] == "1", Primary: first[2] == "1" && !slices.ContainsFunc(columns, isLoose),
		})
	}
	for _, f := range table.Fields {
		if f.Declaration == rowid {
			table.Indexes = append(table.Indexes, adapter.Index{Columns: []string{f.Name}, Unique: true, Primary: true})
		}
	}
}

// measure fills in what can be learnt quickly of a table's size. Each way to ask fails for some tables.
func (c *conn) measure(ctx context.Context, table *adapter.Table) {
	analyzed, _ := adapter.Texts(ctx, c, "SELECT idx, stat FROM sqlite_stat1 WHERE tbl = "+adapter.QuoteText(table.Name))
	for _, row := range analyzed {
		var rows, perValue float64
		_, _ = fmt.Sscan(row[1], &rows, &perValue) // A table with no index has only the first.
		table.Rows = max(table.Rows, rows)
		if at := slices.IndexFunc(table.Indexes, func(i adapter.Index) bool { return i.Name == row[0] }); at >= 0 && perValue > 0 {
			table.Indexes[at].Distinct = rows / perValue
		}
	}
	if table.Rows >= 0 {
		return
	}
	ask := func(sql string) float64 {
		if rows, _ := adapter.Texts(ctx, c, fmt.Sprintf(sql, adapter.QuoteName(table.Name))); len(rows) > 0 {
			if n, err := strconv.ParseFloat(rows[0][0], 64); err == nil {
				return n
			}
		}
		return -1
	}
	table.Rows = ask("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT " + strconv.Itoa(countedRows) + ")")
	if table.Rows == countedRows {
		table.Rows = max(countedRows, ask(spanSQL))
	}
}
