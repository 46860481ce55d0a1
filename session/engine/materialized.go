package engine

import (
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
func (c *Client) populate(ctx context.Context, view *definition.Relation, options *Options) (int64, error) {
	reader := c
	if view.Owner != c.user { // The view must hold what its owner may see, whoever refreshes it.
		if !c.Config().Admits(view.Owner) {
			return 0, pgerr.New(pgerr.InsufficientPrivilege, `the owner of materialized view "%s" is no longer a user`, view.Name)
		}
		reader, options = c.engine.NewClient(view.Owner), c.engine.optionsAs(view.Owner, *options)
	}
	prepared, err := reader.Prepare(ctx, bind.Filling(view), nil, options)
	if err != nil {
		return 0, err
	}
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
	_, _, err = c.draft.Apply(ctx, func(e *definition.Editor) error { return e.Populate(view, (*definition.Run)(run)) })
	return run.Rows, err
}

// optionsAs returns the options for another user's query, which must get neither the session's rights nor its secrets.
func (e *Engine) optionsAs(user string, o Options) *Options {
	o.User, o.Backend = user, e.NewBackend(user, o.Database)
	o.Statements, o.Cursors = func() []Statement { return nil }, func() []Cursor { return nil }
	o.SetConfig = func(string, []string, bool) (string, error) {
		return "", pgerr.New(pgerr.InsufficientPrivilege, "cannot set a parameter within another user's materialized view")
	}
	return &o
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
	volume *spillstore.Volume
}

// holdRuns keeps, until n is released, the versions of the query's materialized views that one moment has. A plan holds for any
// version with the same key, so a refresh since it was made is no reason to make it again.
func (r *Rows) holdRuns(n *run) (readers map[*algebra.Table]*stored.Reader, err error) {
	tables := r.prepared.bound.Stored
	if len(tables) == 0 {
		return readers, nil
	}
	c, defined := r.client, r.client.draft.Catalog().Defined()
	readers = map[*algebra.Table]*stored.Reader{}
	for _, table := range tables {
		view := defined.Materialized(definition.Key{Schema: table.Schema, Name: table.Name}, table.Stored.ID)
		if view == nil || view.Stored.Run == nil || !slices.Equal(view.Stored.Run.Key, table.Stored.Run.Key) {
			return nil, fmt.Errorf("%w: %w", source.ErrStale,
				pgerr.New(pgerr.SerializationFailure, `materialized view "%s" has just changed`, table.Name))
		}
		held := c.holdRun(view.Stored)
		if held.volume == nil && c.draft.Catalog().Defined() != defined { // A refresh has just committed.
			return r.holdRuns(n)
		} else if held.volume == nil { // The transaction's definitions conflict with another's, and it cannot commit.
			return nil, pgerr.New(pgerr.SerializationFailure, `materialized view "%s" has been changed by another transaction`, table.Name)
		}
		n.onRelease(held.volume.Release)
		if readers[table], err = stored.Open(table, held.Run, held.volume); err != nil {
			return nil, err
		}
	}
	return readers, nil
}

// holdRun holds the version of a view that the transaction sees: its own, or else the first that it read under REPEATABLE READ.
func (c *Client) holdRun(view *definition.Stored) heldRun {
	vault, run := c.engine.catalogs.Vault(), (*algebra.Run)(view.Run)
	if c.held != nil && !c.draft.HasAdopted(run.Volume) {
		if _, found := c.heldRuns[view.ID]; !found {
			first := heldRun{run, vault.Hold(run.Volume)}
			if first.volume == nil {
				return first
			}
			c.heldRuns[view.ID] = first
		}
		run = c.heldRuns[view.ID].Run
	}
	return heldRun{run, vault.Hold(run.Volume)}
}
