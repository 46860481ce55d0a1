package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"pgsmj/algebra"
	"pgsmj/bind"
	"pgsmj/exec"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// insertion adds rows to a temporary table. None of them shows until finish.
type insertion struct {
	client   *Client
	table    *algebra.Table
	settings *value.Settings

	mu     sync.Mutex
	stored contents
	added  int64
	packed []byte
}

func (c *Client) beginInsertion(table *algebra.Table, options *Options) *insertion {
	stored := contentsOf(table)
	if stored.log == nil {
		stored.log = c.NewLog(options)
		c.temporary.logs = append(c.temporary.logs, stored.log)
	}
	stored.log.Truncate(stored.rows) // The rest were rolled back.
	return &insertion{client: c, table: table, settings: &options.Values, stored: stored}
}

// add takes rows that have all the table's columns. It is safe for concurrent use.
func (n *insertion) add(b *value.Batch) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for row := range b.Rows {
		for i, a := range n.table.Attributes {
			if a.NotNull && b.Columns[i].Nulls[row] {
				return pgerr.New(pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`,
					a.Name, n.table.Name).WithDetail("Failing row contains (%s).", n.describe(b, row))
			}
		}
		n.packed = value.AppendRow(n.packed[:0], b.Columns, row)
		if err := n.stored.log.Append(n.packed); err != nil {
			return err
		}
		n.added++
	}
	return nil
}

func (n *insertion) describe(b *value.Batch, row int) string {
	const longestShown = 64
	fields := make([]string, len(b.Columns))
	for i, v := range b.Columns {
		if fields[i] = "null"; !v.Nulls[row] {
			fields[i] = string(v.AppendText(nil, row, n.settings))
		}
		if len(fields[i]) > longestShown {
			fields[i] = strings.ToValidUTF8(fields[i][:longestShown], "") + "..."
		}
	}
	return strings.Join(fields, ", ")
}

func (n *insertion) finish() {
	n.stored.rows += n.added
	n.client.setContents(*n.table, n.stored)
}

// Destination returns the table that the rows go to, or nil if they are for the client.
func (r *Rows) Destination() *bind.Write { return r.prepared.bound.Write }

// Write runs a query that has a Destination, creating that if it is new, and returns the number of rows added.
func (r *Rows) Write(ctx context.Context) (int64, error) {
	defer r.stopWith(ctx)()
	began := time.Now()
	run, err := r.acquireFresh(ctx)
	if err != nil {
		return 0, err
	}
	defer r.refreshIfStale(began)
	defer run.release()

	write, c := r.Destination(), r.client
	if write.New != nil {
		if err := c.CreateTable(write.New); err != nil {
			return 0, err
		}
		write = &bind.Write{Table: c.temporaryNamed(write.New.Name)}
	}
	table := c.temporaryNamed(write.Table.Name)
	if table == nil || !slices.Equal(table.Attributes, write.Table.Attributes) {
		return 0, pgerr.New(pgerr.UndefinedTable, `relation "%s" was dropped after the statement was bound`, write.Table.Name)
	}
	n := c.beginInsertion(table, r.options)
	r.err = run.execute(r.plan.Root, func(_ context.Context, stream exec.Stream) error { return stream(n.add) })
	if r.err != nil {
		return 0, r.err
	}
	n.finish()
	return n.added, nil
}
