// Package system presents the catalog as PostgreSQL's pg_catalog and information_schema, with the functions that go with them.
//
// Every relation of PostgreSQL's exists, with all its columns. Those that describe something pgsmj has get their rows from a
// Go function, each time they are scanned; the rest are empty. The ordinary engine then filters and joins them, so no client's
// query is special.
package system

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// View is the catalog as one statement sees it. It is safe for concurrent use.
type View struct {
	Catalog *catalog.Catalog
	Path    catalog.Path
	User    string
	// ParseType resolves a type's name, written as in SQL.
	ParseType func(name string) (t *value.Type, typmod int32, err error)
	// Session writes the rows of the relations that describe sessions rather than objects.
	Session func(relation string, w *Writer)

	listing    sync.Once
	listed     [2]*directory
	listingErr atomic.Pointer[error]
	indexed    atomic.Pointer[[2]*directory]
	knownRoles atomic.Pointer[[]string]
}

// latest keeps the directory of the latest catalog between statements.
var latest atomic.Pointer[directory]

// directories returns the shared objects, and then the session's temporary ones. A large source's tables are only outlines there.
func (v *View) directories() [2]*directory {
	if both := v.indexed.Load(); both != nil {
		return *both
	}
	shared := latest.Load()
	if shared == nil || shared.catalog != v.Catalog.Shared() {
		shared = sharedDirectory(v.Catalog.Shared(), nil)
		latest.Store(shared)
	}
	both := [2]*directory{shared, temporaryDirectory(v.Catalog)}
	v.indexed.Store(&both)
	return both
}

// detailed is directories with every table in full. If they cannot be had, it has outlines, and listingError says why.
func (v *View) detailed() [2]*directory {
	v.listing.Do(func() {
		listings, err := v.Catalog.Listings(cmp.Or(v.Path.Context, context.Background()))
		if err != nil {
			v.listingErr.Store(&err)
		}
		if len(listings) == 0 {
			v.listed = v.directories()
			return
		}
		v.listed = [2]*directory{latestDetailed.of(v.Catalog.Shared(), listings), temporaryDirectory(v.Catalog)}
	})
	return v.listed
}

func (v *View) listingError() error {
	if err := v.listingErr.Load(); err != nil {
		return *err
	}
	return nil
}

// latestDetailed keeps the directory of the latest listings between statements, for as long as the sources keep those.
var latestDetailed detailedCache

type detailedCache struct {
	mu        sync.Mutex // held while a directory is built, since each is large
	directory *directory
	expiry    *time.Timer
}

func (cache *detailedCache) of(c *catalog.Catalog, listings []*catalog.Listing) *directory {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if d := cache.directory; d == nil || d.catalog != c || !slices.Equal(d.listings, listings) {
		cache.directory = nil // It can be collected while the next is built.
		cache.directory = sharedDirectory(c, listings)
	}
	if cache.expiry == nil {
		cache.expiry = time.AfterFunc(catalog.ListingLife, cache.empty)
	}
	cache.expiry.Reset(catalog.ListingLife)
	return cache.directory
}

func (cache *detailedCache) empty() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.directory = nil
}

// contents has what writes each relation's rows, by its name.
var contents = map[string]func(*View, *Writer){}

// Read emits some attributes of every row of a system relation.
func (v *View) Read(ctx context.Context, table *algebra.Table, attributes []*algebra.Attribute, emit func(*value.Batch) error) error {
	w := newWriter(ctx, table, attributes, emit)
	if write := contents[table.Name]; write != nil {
		write(v, w)
	} else {
		v.Session(table.Name, w)
	}
	if err := v.listingError(); err != nil {
		return err
	}
	w.flush()
	return w.err
}
