package source

import "pgsmj/internal/base/value"

// Lookup is a query of few rows, written so that its source can run it in one round trip, as its own snapshot.
type Lookup struct {
	SQL    string
	Params []*value.Type
}

// Finder is a Dialect that can write lookups.
type Finder interface {
	// Lookup returns nil if the query needs a transaction. params has the types of any parameters that are left in it.
	Lookup(query *Query, params []*value.Type) *Lookup
}

// Answer is the Reader of a lookup.
type Answer interface {
	Reader
	// Instant reports whether the whole result has arrived, and is at most one row.
	Instant() bool
}
