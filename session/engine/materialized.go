package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pgsmj/algebra"
	"pgsmj/bind"
	"pgsmj/catalog/definition"
	"pgsmj/exec"
	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/source/stored"
	"pgsmj/spillstore"
)

// forcedBlockRows is the size of a stored block under pgsmj.force_spill.
const forcedBlockRows = 3

var errNoDataDir = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "there is nowhere to keep a materialized view").
	WithHint("Start pgsmj with --data-dir.")

// populate runs a materialized view's query, and has the transaction make the result the view's. It returns the number of rows.
func (c *Client) populate(ctx context.Context, view *definition.Relation, options *Options) (count int64, err error) {
	reader := c
	switch {
	case view.Owner == c.user:
		restore := confineSettings(options)
		defer func() { err = cmp.Or(err, restore()) }()
	case !c.Config().Admits(view.Owner):
		return 0, pgerr.New(pgerr.InsufficientPrivilege, `the owner of materialized view "%s" is no longer a user`, view.Name)
	default: // The view must hold what its owner may see, whoever refreshes it.
		reader, options = c.engine.NewClient(view.Owner), c.engine.optionsAs(view.Owner, *options)
		reader.draft = c.draft.As(view.Owner)
		defer reader.draft.Undo(0)
	}
	prepared, err := reader.Prepare(ctx, bind.Filling(view), nil, options)
	if err != nil {
		return 0, err
	}
	prepared.Tentative = true
	rows, err := reader.Bind(ctx, prepared, nil, make([]bool, len(prepared.Columns)), options)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	run, volume, err := rows.store(ctx)
	if err != nil {
		return 0, err
	}
	c.draft.Adopt(volume)
	columns := rows.prepared.bound.Columns
	_, _, err = c.draft.Apply(ctx, func(e *definition.Editor) error { return e.Populate(view, (*definition.Run)(run), columns) })
	return run.Rows, err
}

// store writes the rows to a new volume, which the caller then holds.
func (r *Rows) store(ctx context.Context) (run *algebra.Run, _ *spillstore.Volume, err error) {
	defer r.stopWith(ctx)()
	began := time.Now()
	r.extraMemory = stored.WriterMemory
	n, err := r.acquireFresh(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer r.refreshIfStale(began)
	defer n.release()
	refreshed := time.Now()
	volume, err := r.client.engine.catalogs.Vault().Create()
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if run == nil {
			volume.Release()
		}
	}()
	bound := r.prepared.bound
	w := stored.NewWriter(volume, algebra.Types(bound.Output), bound.Key)
	if r.options.ForceSpill {
		w.BlockRows = forcedBlockRows
	}
	if r.err = n.execute(r.plan.Root, func(_ context.Context, stream exec.Stream) error { return stream(w.Add) }); r.err != nil {
		return nil, nil, r.err
	}
	if run, err = w.Finish(); err != nil {
		return nil, nil, err
	}
	run.Refreshed = refreshed.UTC().Truncate(time.Microsecond)
	return run, volume, nil
}

// checkStored refuses a materialized view that is not the user's to read, or is not populated.
func (c *Client) checkStored(views []*algebra.Table) error {
	for _, table := range views {
		switch {
		case !table.Stored.Admits(c.user):
			return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for materialized view %s", table.Name)
		case table.Stored.Run == nil:
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `materialized view "%s" has not been populated`, table.Name).
				WithHint("Use the REFRESH MATERIALIZED VIEW command.")
		}
	}
	return nil
}

// heldRun is a version of a materialized view, which a refresh cannot take away.
type heldRun struct {
	*algebra.Run
	columns []definition.Column
	volume  *spillstore.Volume
}

// hasLayoutOf reports whether a plan for a version of a view can read this one.
func (h heldRun) hasLayoutOf(planned *definition.Relation) bool {
	return slices.Equal(h.Key, planned.Stored.Run.Key) && slices.EqualFunc(h.columns, planned.View.Columns, func(a, b definition.Column) bool {
		return a.Type.Same(b.Type) && a.Collation == b.Collation
	})
}

// holdRuns keeps, until n is released, the versions of the query's materialized views that one moment has. A plan holds for any
// version with the same columns and key, so most refreshes since it was made are no reason to make it again.
func (r *Rows) holdRuns(n *run) (readers map[*algebra.Table]*stored.Reader, err error) {
	tables := r.prepared.bound.Stored
	if len(tables) == 0 {
		return readers, nil
	}
	c, defined := r.client, r.client.draft.Catalog().Defined()
	readers = map[*algebra.Table]*stored.Reader{}
	for _, table := range tables {
		planned := r.catalog.Definition(table)
		view := defined.Materialized(planned.Key, table.Stored.ID)
		// The statement may have waited for its turn since its right to read the view was checked.
		if view == nil || view.Stored.Run == nil || !view.Admits(c.user) {
			return nil, staleView(table)
		}
		held := c.holdRun(view)
		if held.volume == nil && c.draft.Catalog().Defined() != defined { // A refresh has just committed.
			return r.holdRuns(n)
		} else if held.volume == nil {
			return nil, staleView(table)
		}
		n.onRelease(held.volume.Release)
		if !held.hasLayoutOf(planned) {
			return nil, staleView(table)
		}
		if readers[table], err = stored.Open(table, held.Run, held.volume); err != nil {
			return nil, err
		}
	}
	return readers, nil
}

// staleView has a statement planned again. If that does not help, as under REPEATABLE READ, it is the client's error.
func staleView(table *algebra.Table) error {
	return fmt.Errorf("%w: %w", source.ErrStale,
		pgerr.New(pgerr.SerializationFailure, `materialized view "%s" has been changed by another transaction`, table.Name))
}

// holdRun holds the version of a view that the transaction sees: its own, or else the first that it read under REPEATABLE READ.
func (c *Client) holdRun(view *definition.Relation) heldRun {
	vault, id := c.engine.catalogs.Vault(), view.Stored.ID
	version := heldRun{Run: (*algebra.Run)(view.Stored.Run), columns: view.View.Columns}
	if c.held != nil && !c.draft.HasAdopted(version.Volume) {
		if _, found := c.heldRuns[id]; !found {
			version.volume = vault.Hold(version.Volume)
			if version.volume == nil {
				return version
			}
			c.heldRuns[id] = version
		}
		version = c.heldRuns[id]
	}
	version.volume = vault.Hold(version.Volume)
	return version
}
