package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/spillstore"
)

var errSlowServer = pgerr.New(pgerr.UnableToConnect, "a server did not answer within %s", sourceTimeout)

// Draft is the catalog as one session sees it: what all share, with its transaction's changes on top. It is not safe for
// concurrent use.
//
// A draft locks nothing. When another transaction commits, the changes are made again on top of the result, so the
// transactions behave as if they had run in the order of their commits. One whose changes no longer apply cannot commit.
type Draft struct {
	keeper   *Keeper
	user     string
	changes  []definition.Change
	affected [][]string           // the bare names of the relations that each change first affected
	opened   []*member            // the members of servers that only this transaction has created or altered
	volumes  []*spillstore.Volume // the stored runs that the transaction has written

	base     *definition.Set // the shared set that catalog was made from
	conflict *pgerr.Error    // why the changes do not apply to base, or nil
	catalog  *Catalog
}

// NewDraft returns a draft with no changes.
func (k *Keeper) NewDraft(user string) *Draft { return &Draft{keeper: k, user: user} }

// As returns a draft in which another user sees this one's changes so far. It must be ended by Undo(0), before this one is.
func (d *Draft) As(user string) *Draft {
	return &Draft{keeper: d.keeper, user: user, changes: slices.Clone(d.changes), affected: slices.Clone(d.affected)}
}

// Catalog returns the latest catalog.
func (d *Draft) Catalog() *Catalog {
	switch shared := d.keeper.For(d.user); {
	case len(d.changes) == 0:
		return shared
	case shared.defined != d.base || shared.configured != d.catalog.configured:
		d.rebase(shared.defined)
	case d.catalog.isOutdated():
		d.show(d.catalog.defined)
	}
	return d.catalog
}

// rebase makes the changes again on top of what others have committed. If they no longer apply, the transaction still sees all of
// that, since it may have taken a right away, and can no longer read what it changed itself.
func (d *Draft) rebase(base *definition.Set) {
	set, _, err := base.Apply(d.changes...)
	d.base, d.conflict = base, nil
	if err != nil {
		set, d.conflict = base, conflictError(err)
	}
	d.show(set)
}

func conflictError(cause error) *pgerr.Error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent definition").
		WithDetail("Another transaction committed first, and now: %v.", cause).
		WithHint("The transaction might succeed if retried.")
}

// affectedNames returns the bare names of the relations that differ between two sets, or whose servers do.
func affectedNames(before, after *definition.Set) (names []string) {
	for _, set := range []*definition.Set{before, after} {
		for key, r := range set.Relations {
			serverDiffers := r.Import != nil && before.Servers[r.Import.Server] != after.Servers[r.Import.Server]
			if serverDiffers || before.Relations[key] != after.Relations[key] {
				names = append(names, key.Name)
			}
		}
	}
	return names
}

// show makes the draft's catalog that of a set of definitions.
func (d *Draft) show(set *definition.Set) {
	shared := d.keeper.current.Load()
	d.catalog = newState(shared.sources, set).assemble(d.keeper.registry, d.membersFor(shared, set))
	if d.conflict != nil {
		d.catalog.conflicted = map[string]*pgerr.Error{}
		for _, name := range slices.Concat(d.affected...) {
			d.catalog.conflicted[name] = d.conflict
		}
	}
}

// membersFor returns the user's members under a set of definitions. It keeps those that it has to open.
func (d *Draft) membersFor(shared *state, set *definition.Set) []*member {
	known := union(shared.members(), d.opened)
	members := shared.sources.membersFor(d.user, set, known)
	d.opened = append(d.opened, union(known, members)[len(known):]...)
	return members
}

// Apply makes a change, and returns its notices. If it leaves imported tables out of reach, there is a warning too.
func (d *Draft) Apply(ctx context.Context, change definition.Change) (notices []*pgerr.Error, warning *pgerr.Error, err error) {
	before := d.Catalog()
	if d.conflict != nil {
		return nil, nil, d.conflict
	}
	set, notices, err := before.defined.Apply(change)
	if err != nil {
		return nil, nil, err
	}
	if len(d.changes) == 0 {
		d.base = before.defined
	}
	d.changes = append(d.changes, change)
	d.affected = append(d.affected, affectedNames(before.defined, set))
	d.show(set)
	altered := func(name string) bool {
		return set.Servers[name] != before.defined.Servers[name] && d.catalog.IsDown(name)
	}
	limited, cancel := context.WithTimeoutCause(ctx, sourceTimeout, errSlowServer)
	defer cancel()
	if err := d.keeper.Refresh(limited, d.catalog, time.Now(), altered); err != nil {
		warning = unreachable(err).WithDetail("The tables that were imported from it cannot be read.")
	}
	return notices, warning, context.Cause(ctx)
}

// Describe reads what a source holds now, whether or not anything has been imported from it. It does so as if some changes had been made.
func (d *Draft) Describe(ctx context.Context, source string, changes ...definition.Change) (*Description, error) {
	set, _, err := d.Catalog().defined.Apply(changes...)
	if err != nil {
		return nil, err
	}
	m := lists.Find(d.membersFor(d.keeper.current.Load(), set), func(m *member) bool { return m.name == source })
	if m == nil {
		return nil, definition.NoServer(source)
	}
	defer d.keeper.publish()
	if err := m.read(ctx, d.keeper.registry, set, time.Now()); err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(unreachable(err)))
	}
	return m.reading.Load().description, nil
}

// Adopt takes over the hold on a volume, until the transaction ends. It outlasts that only if a definition then names it.
func (d *Draft) Adopt(volume *spillstore.Volume) { d.volumes = append(d.volumes, volume) }

// HasAdopted reports whether a volume is the transaction's own.
func (d *Draft) HasAdopted(name string) bool {
	return slices.ContainsFunc(d.volumes, func(v *spillstore.Volume) bool { return v.Name() == name })
}

// Mark returns the number of changes so far.
func (d *Draft) Mark() int { return len(d.changes) }

// Undo forgets the changes since a mark. Undo(0) ends the draft's transaction.
func (d *Draft) Undo(mark int) {
	if mark == 0 {
		closeAllBut(d.opened, nil)
		for _, volume := range d.volumes {
			volume.Release()
		}
		*d = Draft{keeper: d.keeper, user: d.user}
	} else if mark < len(d.changes) {
		d.changes, d.affected, d.base = d.changes[:mark], d.affected[:mark], nil
	}
}

// Commit stores the changes and shows them to all, or else none of them. Either way it ends the draft's transaction.
func (d *Draft) Commit() error {
	defer d.Undo(0)
	if len(d.changes) == 0 {
		return nil
	}
	k := d.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	shared := k.current.Load()
	set, _, err := shared.defined.Apply(d.changes...)
	for _, configured := range shared.sources.Configured { // A reload may have added one.
		if err == nil && set.Servers[configured.Name] != nil {
			err = definition.ServerExists(configured.Name)
		}
	}
	if err != nil {
		return conflictError(err)
	}
	set.Collation = cmp.Or(k.defaultToRecord(), set.Collation)
	if k.folder != nil {
		for _, volume := range d.volumes {
			if err := k.folder.ProtectRun(volume.Name()); err != nil {
				return pgerr.New(pgerr.IOError, "could not store a run: %v", err)
			}
		}
		k.vault.Keep(set.Volumes()) // After a failure, the file may name either the old ones or these.
		if err := k.folder.Write(set); err != nil {
			return err
		}
		defer k.vault.KeepOnly(set.Volumes())
	}
	k.replace(newState(shared.sources, set), d.opened)
	d.opened = nil
	return nil
}
