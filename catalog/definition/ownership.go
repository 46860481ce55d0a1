package definition

import (
	"maps"

	"pgsmj/pgerr"
)

// ByOwner returns the change as a user who is no administrator may make it: to no server or imported table, and to no view or
// schema of another user's. It judges by the effect, and so covers every statement and all that one cascades to.
func (change Change) ByOwner(user string) Change {
	return func(e *Editor) error {
		before, _, _ := e.Apply() // It only copies.
		if err := change(e); err != nil {
			return err
		}
		for name, schema := range before.Schemas {
			if e.Schemas[name] != schema && schema.Owner != user {
				return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of schema %s", name)
			}
		}
		for key, r := range before.Relations {
			if e.Relations[key] != r && (r.Owner != user || r.Import != nil) {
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
}

// ErrNotAdministrator refuses a change to a server, to a mapping, or to what is imported.
var ErrNotAdministrator = pgerr.New(pgerr.InsufficientPrivilege, "permission denied to manage servers").
	WithDetail("Only the users that --admin names may.")
