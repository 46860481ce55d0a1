package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pgsmj/catalog/definition"
	"pgsmj/value/collate"
)

const (
	// serverPatience is how long starting up, or altering a server, waits for servers that may be down.
	serverPatience = 3 * time.Second
	// retryInterval is the pause between tries at a server that is down. Queries that need it try for themselves.
	retryInterval = 5 * time.Second
)

// Config is what a Keeper is made from.
type Config struct {
	Sources []Configured
	// Open makes a source of a server's connection settings. It does not connect.
	Open    func(name string, connection map[string]string) (Source, error)
	DataDir string // if empty, definitions are not stored
	// DefaultCollation names a collation of any source. Empty means the first source's default.
	DefaultCollation string
	Log              *slog.Logger
}

// Configured is a source from the configuration, and how to show it as a server.
type Configured struct {
	Source Source
	Server Server
}

// Keeper holds the current Catalog. It reads the sources again when that proves out of date, and stores the definitions
// that transactions commit. It is safe for concurrent use.
type Keeper struct {
	fixed    []*member
	open     func(string, map[string]string) (Source, error)
	registry *Registry
	log      *slog.Logger
	// adoptsCollation is set if nothing is configured to give the default collation, so that a server must.
	adoptsCollation bool

	stopRetrying context.CancelFunc
	retrying     sync.WaitGroup

	mu      sync.Mutex // held to replace current, and to use folder
	current atomic.Pointer[Catalog]
	folder  *definition.Folder
}

// NewKeeper reads the stored definitions and the sources' catalogs. A configured source must answer; a stored server need
// not. The Keeper closes the sources, even if it fails.
func NewKeeper(ctx context.Context, config Config) (*Keeper, error) {
	k := &Keeper{
		open: config.Open, registry: newRegistry(), log: config.Log,
		adoptsCollation: len(config.Sources) == 0 && config.DefaultCollation == "",
	}
	for _, s := range config.Sources {
		m := newMember(s.Source.Name(), s.Source, nil)
		m.fixed, k.fixed = &s.Server, append(k.fixed, m)
	}
	set, err := k.load(config.DataDir)
	if err != nil {
		closeAllBut(k.fixed, nil)
		return nil, err
	}
	members := k.members(set, nil)
	for _, m := range members[len(k.fixed):] {
		m.stored = true
	}
	if err := k.start(ctx, set, members, config.DefaultCollation); err != nil {
		k.release(members)
		return nil, err
	}
	ctx, k.stopRetrying = context.WithCancel(context.WithoutCancel(ctx))
	k.retrying.Go(func() { k.retry(ctx) })
	return k, nil
}

func (k *Keeper) load(dataDir string) (set *definition.Set, err error) {
	if dataDir == "" {
		return definition.NewSet(), nil
	}
	k.folder, set, err = definition.Open(dataDir)
	return set, err
}

func (k *Keeper) start(ctx context.Context, set *definition.Set, members []*member, defaultCollation string) error {
	for _, m := range k.fixed {
		if set.Servers[m.name] != nil {
			return fmt.Errorf("two sources are called %q: one is configured, and one is a server in the data folder; "+
				"rename the first, or start without it and run DROP SERVER", m.name)
		}
	}
	if defaultCollation != "" {
		if err := k.chooseDefault(ctx, members, defaultCollation); err != nil {
			return err
		}
	} else if k.adoptsCollation && set.Collation != nil {
		k.registry.Collation(collate.NewDefault(*set.Collation))
	}
	// In order, since the first to register a name or a default collation decides it.
	for _, m := range k.fixed {
		if err := m.read(ctx, k.registry, time.Now()); err != nil {
			return err
		}
	}
	k.current.Store(assemble(k.registry, set, members))
	if err := k.tryServers(ctx, k.Current(), k.Current().IsDown); err != nil && ctx.Err() == nil {
		k.log.Warn("starting without a server, which will be tried again", "error", err)
	}
	return context.Cause(ctx)
}

// chooseDefault makes the default collation behave as the named one. It takes readings of its own, since types that are
// registered afterwards depend on it.
func (k *Keeper) chooseDefault(ctx context.Context, members []*member, name string) error {
	known := []*collate.Collation{collate.C}
	isNamed := func(c *collate.Collation) bool { return c.Name == name }
	for _, m := range members {
		if m.source == nil || slices.ContainsFunc(known, isNamed) {
			continue
		}
		d, err := m.source.Describe(ctx, newRegistry(), nil)
		if err == nil {
			known = d.Collations
		} else if m.fixed != nil {
			return err
		}
	}
	at := slices.IndexFunc(known, isNamed)
	switch {
	case at < 0:
		return fmt.Errorf("no source has a collation called %q to be the default; their pg_collation lists them", name)
	case known[at].Nondeterministic:
		return fmt.Errorf("collation %q is nondeterministic, which the default cannot be", name)
	}
	chosen := collate.NewDefault(known[at].Spec)
	chosen.Reference = known[at].Reference
	k.registry.Collation(chosen)
	return nil
}

// Close disconnects from the sources, and gives up the data folder. Every Draft must have ended.
func (k *Keeper) Close() {
	k.stopRetrying()
	k.retrying.Wait()
	k.release(k.Current().members)
}

func (k *Keeper) release(members []*member) {
	closeAllBut(members, nil)
	if k.folder != nil {
		k.folder.Close()
	}
}

// Current returns the latest catalog that all sessions share.
func (k *Keeper) Current() *Catalog { return k.current.Load() }

// Durable reports whether definitions outlast the process.
func (k *Keeper) Durable() bool { return k.folder != nil }

// Refresh reads again those of c's wanted sources that were last read before since, so that statements which stumble over
// the same change share one reading. A source that fails keeps its old description.
func (k *Keeper) Refresh(ctx context.Context, c *Catalog, since time.Time, wanted func(source string) bool) error {
	var group errgroup.Group
	for _, m := range c.members {
		if c.inUse[m.name] && wanted(m.name) {
			group.Go(func() error {
				defer k.publish()
				return m.read(ctx, k.registry, since)
			})
		}
	}
	return group.Wait()
}

func (k *Keeper) publish() {
	if !k.Current().isOutdated() {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if c := k.Current(); c.isOutdated() {
		k.current.Store(assemble(k.registry, c.defined, c.members))
	}
}

// tryServers is Refresh for one who will go on without an answer.
func (k *Keeper) tryServers(ctx context.Context, c *Catalog, wanted func(source string) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, serverPatience, errSlowServer)
	defer cancel()
	return k.Refresh(ctx, c, time.Now(), wanted)
}

// retry reads the servers that are down, until ctx ends.
func (k *Keeper) retry(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
		}
		c := k.Current()
		if err := k.Refresh(ctx, c, time.Now(), c.IsDown); err != nil {
			k.log.Debug("a server is still down", "error", err)
		}
	}
}
