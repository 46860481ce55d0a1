package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pgsmj/catalog/definition"
	"pgsmj/spillstore"
)

// Config is what a Keeper is made from.
type Config struct {
	Sources *Sources
	DataDir string // if empty, definitions are not stored
	Reserve int64  // how much of its disk materialized views must leave free
	// DefaultCollation names a collation of any source. Empty means the first source's default.
	DefaultCollation string
	Log              *slog.Logger
}

// Keeper holds the current Catalog of each user. It reads the sources again when that proves out of date, and stores the
// definitions that transactions commit. It is safe for concurrent use.
type Keeper struct {
	registry *Registry
	log      *slog.Logger

	// The readings that no statement is waiting for run under watching, which Close ends.
	watching     context.Context
	stopWatching context.CancelFunc
	watchers     sync.WaitGroup

	mu      sync.Mutex // held to replace current, and to use folder
	current atomic.Pointer[state]
	folder  *definition.Folder
	vault   *spillstore.Vault // if there is a folder
}

// NewKeeper reads the stored definitions and the sources' catalogs. A source may be down, but a configured one must not refuse.
func NewKeeper(ctx context.Context, config Config) (_ *Keeper, err error) {
	k := &Keeper{registry: NewRegistry(), log: config.Log}
	set := definition.NewSet()
	if config.DataDir != "" {
		k.folder, set, err = definition.Open(config.DataDir)
		if err != nil {
			return nil, err
		}
		k.vault, err = spillstore.OpenVault(filepath.Join(config.DataDir, "runs"), set.Volumes(), config.Reserve, func(err error) {
			k.log.Error("could not let go of a stored run", "error", err)
		})
		if err != nil {
			k.folder.Close()
			return nil, fmt.Errorf("cannot use data folder %s: %w", config.DataDir, err)
		}
	}
	members := config.Sources.membersFor(Operator, set, nil)
	if err := k.start(ctx, newState(config.Sources, set), members, config.DefaultCollation); err != nil {
		k.release(members)
		return nil, err
	}
	k.watching, k.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	k.watchers.Go(k.watch)
	k.warnOfEmptySets()
	return k, nil
}

func (k *Keeper) start(ctx context.Context, first *state, members []*member, defaultCollation string) error {
	if err := first.check(members); err != nil {
		return err
	}
	k.current.Store(first) // Readings look at its definitions.
	if defaultCollation != "" {
		if err := k.chooseDefault(ctx, members, defaultCollation); err != nil {
			return err
		}
	} else {
		k.awaitDefault(members, first.defined)
	}
	if err := k.readUntried(ctx, first.assemble(k.registry, members).used()); err != nil {
		return err
	}
	if c := k.registry.knownDefault(); c != nil && c.IsUnknown() {
		k.log.Warn("the source that gives the default collation is down, so text cannot be sorted until it answers",
			"source", k.registry.awaitedSource())
	}
	for _, m := range members {
		k.registry.startedWith[m.name] = true
	}
	k.current.Store(first.with(Operator, first.assemble(k.registry, members)))
	return nil
}

// check finds the mistakes in a configuration that need no connection, given the Operator's members.
func (s *state) check(members []*member) error {
	for _, m := range members[:len(s.sources.Configured)] {
		if s.defined.Servers[m.name] != nil {
			return fmt.Errorf("two sources are called %q: one is configured, and one is a server in the data folder; "+
				"rename the first, or start without it and run DROP SERVER", m.name)
		}
		if m.source == nil {
			return m.reading.Load().err
		}
	}
	return nil
}

// Reconfigure replaces the configured sources and the logins, or else changes nothing. It calls accepted just before the change.
// Statements that are running go on with what they have. Calls must not overlap.
func (k *Keeper) Reconfigure(ctx context.Context, sources *Sources, accepted func()) error {
	before := k.current.Load()
	known := before.members()
	members := sources.membersFor(Operator, before.defined, known)
	opened := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return slices.Contains(known, m) })
	err := newState(sources, before.defined).check(members)
	if err == nil {
		err = k.readUntried(ctx, members[:len(sources.Configured)])
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	next := newState(sources, k.current.Load().defined)
	if err == nil { // A server of the same name may have been made meanwhile.
		err = next.check(members)
	}
	if err != nil {
		closeAllBut(opened, nil)
		return err
	}
	accepted()
	if awaited := k.registry.awaitedSource(); awaited != "" && awaited != givesDefault(members) {
		k.awaitDefault(members, next.defined)
	}
	k.replace(next, opened)
	return nil
}

// replace makes next the current state, with a catalog for each audience that had one. It closes the members, the opened ones
// among them, that are then of no use. The caller holds mu.
func (k *Keeper) replace(next *state, opened []*member) {
	before := k.current.Load()
	known := union(before.members(), opened)
	for audience := range before.catalogs {
		if next.audience(audience) == audience {
			members := next.sources.membersFor(audience, next.defined, known)
			next.catalogs[audience] = next.assemble(k.registry, members)
			known = union(known, members)
		}
	}
	k.current.Store(next)
	closeAllBut(known, next.members())
}

// Close disconnects from the sources, and gives up the data folder. Every Draft must have ended.
func (k *Keeper) Close() {
	k.stopWatching()
	k.watchers.Wait()
	k.release(k.current.Load().members())
}

func (k *Keeper) release(members []*member) {
	closeAllBut(members, nil)
	if k.folder != nil {
		k.vault.Close()
		k.folder.Close()
	}
}

// For returns the latest catalog of a user, which shows what that user's logins can see.
func (k *Keeper) For(user string) *Catalog {
	if s := k.current.Load(); s.catalogs[s.audience(user)] != nil {
		return s.catalogs[s.audience(user)]
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.current.Load()
	audience := s.audience(user)
	if s.catalogs[audience] == nil {
		s = s.with(audience, s.assemble(k.registry, s.sources.membersFor(audience, s.defined, s.members())))
		k.current.Store(s)
	}
	return s.catalogs[audience]
}

// Durable reports whether definitions outlast the process.
func (k *Keeper) Durable() bool { return k.folder != nil }

// FolderKey returns the secret that the data folder keeps, if the keeper is Durable.
func (k *Keeper) FolderKey() ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.folder.Key()
}

// Vault returns where materialized views keep their rows, if the keeper is Durable.
func (k *Keeper) Vault() *spillstore.Vault { return k.vault }

// Refresh reads again those of c's wanted sources that were last read before since, so that statements which stumble over
// the same change share one reading. A source that fails keeps its old description.
func (k *Keeper) Refresh(ctx context.Context, c *Catalog, since time.Time, wanted func(source string) bool) error {
	k.publish() // A source may have just been read by another, and so not be wanted.
	var group errgroup.Group
	for _, m := range c.used() {
		if wanted(m.name) {
			group.Go(func() error {
				defer k.publish()
				return k.read(ctx, m, since)
			})
		}
	}
	err := group.Wait()
	k.adoptDefault(ctx, c)
	return err
}

// publish assembles anew each catalog whose sources have been read again and found to differ.
func (k *Keeper) publish() {
	for audience, c := range k.current.Load().catalogs {
		if !c.isOutdated() {
			continue
		}
		k.mu.Lock()
		if s := k.current.Load(); s.catalogs[audience] != nil && s.catalogs[audience].isOutdated() {
			k.current.Store(s.with(audience, s.assemble(k.registry, s.catalogs[audience].members)))
		}
		k.mu.Unlock()
	}
}
