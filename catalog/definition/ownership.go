package definition

import (
	"maps"

	"pgsmj/internal/base/pgerr"
)

// By returns the change as a user makes it. It asks for the accounts each time that it is made, so an administrator who is
// demoted in the middle of a transaction cannot commit it.
func (change Change) By(user string, accounts func() Accounts) Change {
	return func(e *Editor) error {
		e.user, e.accounts = user, accounts()
		if e.accounts.IsAdmin(user) {
			return change(e)
		}
		before := e.clone()
		if err := change(e); err != nil {
			return err
		}
		return e.checkOwnership(&before)
	}
}

// checkOwnership refuses an ordinary user's change to a server or an imported table, or to another user's view or schema. It judges
// by the effect, and so covers every statement and all that one cascades to.
func (e *Editor) checkOwnership(before *Set) error {
	for name, schema := range before.Schemas {
		if e.Schemas[name] != schema && schema.Owner != e.user {
			return notSchemaOwner(name)
		}
	}
	for key, r := range before.Relations {
		if e.Relations[key] != r && (r.Owner != e.user || r.Import != nil) {
			return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of %s %s", r.Object().Kind, key.Name)
		}
	}
	for key, r := range e.Relations {
		if before.Relations[key] != r && r.Import != nil {
			return ErrNotAdministrator
		}
	}
	if !maps.Equal(before.Servers, e.Servers) {
		return ErrNotAdministrator
	}
	return nil
}

// ErrNotAdministrator refuses a change to a server, to a mapping, or to what is imported.
var ErrNotAdministrator = pgerr.New(pgerr.InsufficientPrivilege, "permission denied to manage servers").
	WithDetail("Only the users that --admin names may.")
