package engine

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/auth"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
)

// DefaultConnections is the limit on the connections to a source, unless one is configured.
const DefaultConnections = 16

// Config is what an Engine is made from. A limit of 0 is none, unless it says otherwise.
type Config struct {
	Sources []Source
	Shards  []catalog.ShardSet
	// Policy holds for every source, and every server made in SQL, that Policies does not name.
	Policy   Policy
	Policies map[string]Policy
	// Users may log in. If there are none, anyone may, under any name, and may change any definition.
	Users  map[string]*auth.Verifier
	Admins []string

	QueueTimeout  time.Duration // for a connection to a source, and for memory
	StatementSize int64         // in bytes
	// IdleTimeout is how long a client may do nothing, or read nothing, while its session holds a snapshot or memory.
	IdleTimeout time.Duration
	Audit       bool // log every statement

	// Reload does not change the rest.

	DataDir      string // where definitions are stored, created if missing; if empty, they last as long as the Engine
	Memory       int64  // the budget of all queries together, in bytes
	SpillDir     string // created if missing
	SpillLimit   int64  // the most that all queries together may hold on disk
	SpillReserve int64  // how much of that disk to leave free
	Log          *slog.Logger
	// DefaultCollation names a collation of any source. Empty means the first source's default.
	DefaultCollation string
}

// Source names something to read.
type Source struct {
	Name string
	URL  string // a URL or a key=value string
	// Open, if set, makes the source in place of the kind that the URL names. It is called for each login.
	Open func(source.Options) (source.Source, error)
	// AllowedFunctions names the source's own stable functions that queries may call.
	AllowedFunctions []string
	// Roles says who some users are at the source. The others are the role in its URL.
	Roles map[string]source.Role
}

func (s Source) open(options source.Options) (source.Source, error) {
	if s.Open != nil {
		return s.Open(options)
	}
	return kinds.Open(s.Name, s.URL, options)
}

// Policy is what pgsmj may ask of a source.
type Policy struct {
	Connections int           // 0 is DefaultConnections
	Timeout     time.Duration // for one statement's reading
	Rows        int64         // that one statement may read
	Silence     time.Duration // after which the source is asked whether it is still there
	// Sealed forbids sending it values that came from anywhere but the statement and its own tables.
	Sealed bool
	// Computes lets it be delegated to by statements that do not name it.
	Computes bool
	// MappedOnly keeps the role in its URL from users who have no mapping.
	MappedOnly bool
	// NullMisfits reads a value that does not fit its column's type as NULL.
	NullMisfits bool
	ColumnTypes []source.ColumnType
}

// PolicyOf returns the policy for a source.
func (c *Config) PolicyOf(source string) Policy {
	if own, found := c.Policies[source]; found {
		return own
	}
	return c.Policy
}

// IsOpen reports whether clients log in with no password.
func (c *Config) IsOpen() bool { return len(c.Users) == 0 }

// Admits reports whether a user may have a session.
func (c *Config) Admits(user string) bool { return c.IsOpen() || c.Users[user] != nil }

func (c *Config) isAdmin(user string) bool { return slices.Contains(c.Admins, user) }

// StrayPolicies returns the names in Policies that are neither a source nor one of the defined servers. Each is misspelt, or is of a
// server that has yet to be made.
func (c *Config) StrayPolicies(defined *definition.Set) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Policies)), func(name string) bool {
		return defined.Servers[name] != nil || slices.ContainsFunc(c.Sources, func(s Source) bool { return s.Name == name })
	})
}
