package engine

import (
	"context"
	"time"

	"pgsmj/bind"
	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/pgerr"
)

// Draft returns the transaction's changes to the definitions, for the session to commit or undo.
func (c *Client) Draft() *catalog.Draft { return c.draft }

// Define adds a statement's change to the draft.
func (c *Client) Define(
	ctx context.Context, statement bind.Define, options *Options,
) (notices []*pgerr.Error, warning *pgerr.Error, err error) {
	env := bind.DefineEnv{User: options.User}
	privileged := c.Config().IsOpen() || c.Config().isAdmin(c.user)
	env.Describe = func(source string) (*catalog.Description, error) {
		if !privileged {
			return nil, definition.ErrNotAdministrator
		}
		return c.draft.Describe(ctx, source)
	}
	var change definition.Change
	resolve := func() (err error) {
		env.Env = options.bindEnv(c.catalog())
		change, err = statement.Change(env)
		return err
	}
	if statement.IsView() {
		// Its stars and types are about to be fixed, and nothing will run that could notice a stale catalog.
		if err = c.refresh(ctx, time.Now(), false); err == nil {
			err = c.resolve(ctx, resolve)
		}
	} else {
		err = resolve()
	}
	if err != nil {
		return nil, nil, err
	}
	if !privileged {
		change = change.ByOwner(c.user)
	}
	notices, warning, err = c.draft.Apply(ctx, change)
	if err == nil && statement.Creates() && !c.engine.catalogs.Durable() {
		notices = append(notices, pgerr.New(pgerr.SuccessfulCompletion, "this definition will last only until pgsmj stops").
			WithHint("Start pgsmj with --data-dir to keep definitions."))
	}
	return notices, warning, err
}
