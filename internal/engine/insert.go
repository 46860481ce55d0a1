package engine

import (
	"context"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/temporary"
)

// insertInto returns a sink for the temporary table that find returns when the rows are about to come.
func (c *Client) insertInto(find func() (*algebra.Table, error), options *Options) *temporary.Sink {
	open := func() (*algebra.Table, temporary.Version, error) {
		table, err := find()
		if err != nil {
			return nil, temporary.Version{}, err
		}
		version := contentsOf(table).Version
		if version.Log == nil {
			version.Log = c.NewLog(options)
			c.temporary.logs = append(c.temporary.logs, version.Log)
		}
		return table, version, nil
	}
	keep := func(table *algebra.Table, version temporary.Version) {
		c.setContents(*table, contents{version, contentsOf(table).onCommit})
	}
	return &temporary.Sink{Open: open, Keep: keep}
}

// Write runs a query that has a Destination, creating that if it is new, and returns the number of rows added.
func (q *Query) Write(ctx context.Context) (int64, error) {
	to := q.client.insertInto(q.destinationTable, q.options)
	if err := q.Run(ctx, to); err != nil {
		return 0, err
	}
	return to.Added, nil
}

func (q *Query) destinationTable() (*algebra.Table, error) {
	write, c := q.Destination(), q.client
	if write.New != nil {
		err := c.CreateTable(write.New)
		return c.temporaryNamed(write.New.Name), err
	}
	table := c.temporaryNamed(write.Table.Name)
	if table == nil || !slices.Equal(table.Attributes, write.Table.Attributes) {
		return nil, pgerr.New(pgerr.UndefinedTable, `relation "%s" was dropped after the statement was bound`, write.Table.Name)
	}
	return table, nil
}
