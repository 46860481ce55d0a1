package engine

import (
	"context"
	"slices"
	"strconv"

	"pgsmj/algebra"
	"pgsmj/bind"
	"pgsmj/catalog"
	"pgsmj/pgerr"
	"pgsmj/spillstore"
	"pgsmj/value"
)

// A temporary table is the first so many records of a log. Every change makes a new algebra.Table, and a new list of them:
// INSERT one with a longer stretch of the same log, TRUNCATE one with no log. So a query keeps the rows that it started
// with, and rolling back is going back to an earlier list. Logs are cut to size, or deleted, when the transaction ends.

// temporaryOIDs is about how many tables a session creates before it uses an OID again. Clients cache what they learn
// about an OID, but the catalog never forgets one.
const temporaryOIDs = 4096

// contents is one version of a temporary table's rows.
type contents struct {
	types    []*value.Type
	onCommit bind.OnCommit
	log      *spillstore.Log // nil until there is a row
	rows     int64
}

func contentsOf(table *algebra.Table) contents { return *table.Contents.(*contents) }

// Read implements algebra.Contents.
func (c *contents) Read(ctx context.Context, attributes []*algebra.Attribute, emit func(*value.Batch) error) error {
	reader, unpacker, out := c.log.Reader(), value.NewUnpacker(c.types), new(value.Batch)
	for _, a := range attributes {
		out.Columns = append(out.Columns, unpacker.Batch.Columns[a.Number-1])
	}
	for n := range c.rows {
		record, err := reader.Record(n)
		if err != nil {
			return err
		}
		if unpacker.Add(record); !unpacker.Full() && n < c.rows-1 {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		out.Rows = unpacker.Trimmed().Rows
		if err := emit(out); err != nil {
			return err
		}
		unpacker.Reset()
	}
	return nil
}

// Tables is a session's temporary tables at one moment.
type Tables struct{ list []*algebra.Table }

// temporary is a client's temporary tables.
type temporary struct {
	Tables
	logs    []*spillstore.Log // of these, and of earlier versions in the transaction
	created int

	base, combined *catalog.Catalog // the latter is the former as the session sees it, or nil if the tables have changed
}

// catalog returns what the client's names are resolved against.
func (c *Client) catalog() *catalog.Catalog {
	t, current := &c.temporary, c.draft.Catalog()
	if t.combined == nil || t.base != current {
		t.base, t.combined = current, current.ForSession(c.user, t.list)
	}
	return t.combined
}

// Tables returns the temporary tables as they are now.
func (c *Client) Tables() Tables { return c.temporary.Tables }

// RestoreTables undoes the changes since Tables returned its argument, in this transaction. The zero value drops them all.
func (c *Client) RestoreTables(to Tables) {
	if !slices.Equal(c.temporary.list, to.list) { // Another catalog would have every prepared statement bound again.
		c.temporary.Tables, c.temporary.base, c.temporary.combined = to, nil, nil
	}
}

// SettleTables ends a transaction: it does what ON COMMIT says, and frees the rows that no table has any more. No query
// may be running.
func (c *Client) SettleTables() {
	live := map[*spillstore.Log]bool{}
	for _, table := range c.temporary.list {
		switch stored := contentsOf(table); {
		case stored.onCommit == bind.Drop:
			c.DropTable(table)
		case stored.log == nil:
		case stored.onCommit == bind.DeleteRows:
			c.TruncateTable(table)
		default:
			stored.log.Truncate(stored.rows)
			live[stored.log] = true
		}
	}
	c.temporary.logs = slices.DeleteFunc(c.temporary.logs, func(log *spillstore.Log) bool {
		if !live[log] {
			c.CloseLog(log)
		}
		return !live[log]
	})
}

// NewLog returns a place for rows that outlive a query. The caller must give it to CloseLog.
func (c *Client) NewLog(options *Options) *spillstore.Log {
	return c.engine.spill.NewLog(c.engine.budget, !options.ForceSpill)
}

// CloseLog deletes a log.
func (c *Client) CloseLog(log *spillstore.Log) {
	if err := log.Close(); err != nil {
		c.engine.log.Error("could not remove spilled data", "error", err)
	}
}

// Table resolves the name of any table.
func (c *Client) Table(ctx context.Context, name catalog.Name, options *Options) (table *algebra.Table, err error) {
	err = c.resolve(ctx, func() error {
		table, err = c.catalog().Table(name, options.path())
		return err
	})
	return table, err
}

// HasTemporary reports whether there is a temporary table of that name.
func (c *Client) HasTemporary(name string) bool { return c.temporaryNamed(name) != nil }

func (c *Client) temporaryNamed(name string) *algebra.Table {
	if at := slices.IndexFunc(c.temporary.list, func(t *algebra.Table) bool { return t.Name == name }); at >= 0 {
		return c.temporary.list[at]
	}
	return nil
}

// BindTable resolves the columns of a CREATE TEMPORARY TABLE.
func (c *Client) BindTable(ctx context.Context, create bind.CreateTable, options *Options) (table *bind.NewTable, err error) {
	err = c.resolve(ctx, func() error {
		table, err = create.Bind(options.bindEnv(c.catalog()))
		return err
	})
	return table, err
}

// CreateTable creates an empty temporary table.
func (c *Client) CreateTable(description *bind.NewTable) error {
	t := &c.temporary
	if c.HasTemporary(description.Name) {
		return pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, description.Name)
	}
	stored := &contents{onCommit: description.OnCommit}
	for _, a := range description.Attributes {
		stored.types = append(stored.types, a.Type)
	}
	table := &algebra.Table{
		Schema: catalog.TemporarySchema, Name: description.Name, Attributes: description.Attributes, Contents: stored, Analyzed: true,
	}
	for table.OID == 0 || slices.ContainsFunc(t.list, func(other *algebra.Table) bool { return other.OID == table.OID }) {
		t.created++
		table.OID = c.draft.Catalog().OID("temporary " + strconv.Itoa(t.created%(temporaryOIDs+len(t.list))))
	}
	c.RestoreTables(Tables{append(slices.Clip(t.list), table)})
	return nil
}

// DropTable drops a temporary table.
func (c *Client) DropTable(table *algebra.Table) {
	list := slices.Clone(c.temporary.list)
	c.RestoreTables(Tables{slices.DeleteFunc(list, func(t *algebra.Table) bool { return t.OID == table.OID })})
}

// TruncateTable empties a temporary table.
func (c *Client) TruncateTable(table *algebra.Table) {
	stored := contentsOf(table)
	stored.log, stored.rows = nil, 0
	c.setContents(*table, stored)
}

func (c *Client) setContents(table algebra.Table, stored contents) {
	table.Contents, table.Rows = &stored, float64(stored.rows)
	list := slices.Clone(c.temporary.list)
	list[slices.IndexFunc(list, func(t *algebra.Table) bool { return t.OID == table.OID })] = &table
	c.RestoreTables(Tables{list})
}
