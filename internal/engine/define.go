package engine

import (
	"context"
	"time"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
)

// Draft returns the transaction's changes to the definitions, for the session to commit or undo.
func (c *Client) Draft() *catalog.Draft { return c.draft }

// Defined is what came of a statement that changes definitions.
type Defined struct {
	Notices []*pgerr.Error
	Warning *pgerr.Error
	// Filled says that it ran a materialized view's query, which had so many Rows.
	Filled bool
	Rows   int64
}

// Define adds a statement's change to the draft.
func (c *Client) Define(ctx context.Context, statement bind.Define, options *Options) (done Defined, err error) {
	env := bind.DefineEnv{User: options.User, IsAdmin: c.Config().isAdmin(c.user)}
	var filled *definition.Relation
	env.Fill = func(view *definition.Relation, withData bool) error {
		filled, done.Filled = view, withData
		if !c.engine.catalogs.Durable() {
			return errNoDataDir
		}
		return nil
	}
	env.Describe = func(source string, changes ...definition.Change) (*catalog.Description, error) {
		if !c.catalog().Accounts().IsAdmin(c.user) {
			return nil, definition.ErrNotAdministrator
		}
		return c.draft.Describe(ctx, source, changes...)
	}
	var change definition.Change
	resolve := func() (err error) {
		env.Env = options.bindEnv(ctx, c.catalog())
		change, err = statement.Change(env)
		return err
	}
	if statement.IsView() {
		// Its stars and types are about to be fixed, and nothing will run that could notice a stale catalog.
		err = c.refresh(ctx, time.Now(), false)
		if err == nil {
			err = c.resolve(ctx, resolve)
		}
	} else {
		err = resolve()
	}
	if err != nil {
		return done, err
	}
	change = change.By(c.user, func() definition.Accounts { return c.Config().accounts() })
	done.Notices, done.Warning, err = c.draft.Apply(ctx, change)
	if err == nil && done.Filled {
		done.Rows, err = c.populate(ctx, filled, options)
	}
	if err == nil && statement.Creates() && !c.engine.catalogs.Durable() {
		done.Notices = append(done.Notices, pgerr.New(pgerr.SuccessfulCompletion, "this definition will last only until pgsmj stops").
			WithHint("Start pgsmj with --data-dir to keep definitions."))
	}
	return done, err
}
