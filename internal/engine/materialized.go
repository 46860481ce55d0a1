package engine

import (
	"cmp"
	"context"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/source/stored"
)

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
		reader, options = c.engine.newClient(view.Owner, c.draft.As(view.Owner)), c.engine.optionsAs(view.Owner, options)
		defer reader.draft.Undo(0)
	}
	to := &stored.Sink{Vault: c.engine.catalogs.Vault(), BlockRows: c.engine.limits(options).storedBlockRows}
	filled, err := reader.Run(ctx, bind.Filling(view), options, to)
	if err != nil {
		return 0, err
	}
	c.draft.Adopt(to.Volume)
	_, _, err = c.draft.Apply(ctx, func(e *definition.Editor) error {
		return e.Populate(view, (*definition.Run)(to.Run), filled.bound.Columns)
	})
	return to.Run.Rows, err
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
