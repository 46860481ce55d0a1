package engine

import (
	"context"
	"slices"
	"strconv"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/source/temporary"
	"pgsmj/spillstore"
)

// Every change to a temporary table makes a new algebra.Table, and a new list of them, so rolling back is going back to an earlier
// list. The tables' logs are cut to size, or deleted, when the transaction ends.

// temporaryOIDs is about how many tables a session creates before it uses an OID again. Clients cache what they learn
// about an OID, but the catalog never forgets one.
const temporaryOIDs = 4096

// A table's description is in memory whatever the budget says, so a session may have only so many.
const (
	maxTemporaryTables  = 10_000
	maxTemporaryColumns = 200_000
)

// contents is the algebra.Contents of a temporary table.
type contents struct {
	temporary.Version
	onCommit bind.OnCommit
}

func contentsOf(table *algebra.Table) contents { return *table.Contents.(*contents) }

// Tables is a session's temporary tables at one moment.
type Tables struct{ list []*algebra.Table }

// temporaryTables is a client's temporary tables.
type temporaryTables struct {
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
		case stored.Log == nil:
		case stored.onCommit == bind.DeleteRows:
			c.TruncateTable(table)
		default:
			stored.Log.Truncate(stored.Rows)
			live[stored.Log] = true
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
	limits := c.engine.limits(options)
	return c.engine.spill.NewLog(limits.logBudget, limits.logBlockSize)
}

// CloseLog deletes a log.
func (c *Client) CloseLog(log *spillstore.Log) { c.engine.logSpillFailure(log.Close()) }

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
		table, err = create.Bind(options.bindEnv(ctx, c.catalog()))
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
	if err := t.checkRoom(len(description.Attributes)); err != nil {
		return err
	}
	stored := &contents{onCommit: description.OnCommit}
	for _, a := range description.Attributes {
		stored.Types = append(stored.Types, a.Type)
	}
	table := &algebra.Table{
		Source: algebra.TemporarySource, Schema: catalog.TemporarySchema, Name: description.Name,
		Attributes: description.Attributes, Contents: stored, Analyzed: true,
	}
	for table.OID == 0 || slices.ContainsFunc(t.list, func(other *algebra.Table) bool { return other.OID == table.OID }) {
		t.created++
		table.OID = c.draft.Catalog().OID("temporary " + strconv.Itoa(t.created%(temporaryOIDs+len(t.list))))
	}
	c.RestoreTables(Tables{append(slices.Clip(t.list), table)})
	return nil
}

// checkRoom fails if there may not be another table, of so many columns.
func (t Tables) checkRoom(columns int) error {
	const hint = "Drop the temporary tables that are no longer needed."
	for _, table := range t.list {
		columns += len(table.Attributes)
	}
	switch {
	case len(t.list) >= maxTemporaryTables:
		return pgerr.New(pgerr.ProgramLimitExceeded, "a session can have at most %d temporary tables", maxTemporaryTables).WithHint(hint)
	case columns > maxTemporaryColumns:
		return pgerr.New(pgerr.ProgramLimitExceeded, "a session's temporary tables can have at most %d columns in all", maxTemporaryColumns).
			WithHint(hint)
	}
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
	stored.Log, stored.Rows = nil, 0
	c.setContents(*table, stored)
}

func (c *Client) setContents(table algebra.Table, stored contents) {
	table.Contents, table.Rows = &stored, float64(stored.Rows)
	list := slices.Clone(c.temporary.list)
	list[slices.IndexFunc(list, func(t *algebra.Table) bool { return t.OID == table.OID })] = &table
	c.RestoreTables(Tables{list})
}
