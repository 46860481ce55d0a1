// Package definition holds what clients define in SQL: schemas, views of both kinds, servers, user mappings and imported tables. It has
// PostgreSQL's rules for changing them, and the file that keeps them.
//
// Definitions refer to one another and to the sources by name only, so they can be read while every source is down.
package definition

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// Set is all definitions at one moment. Neither it nor anything in it changes once it is made.
type Set struct {
	Schemas   map[string]*Schema // but for public, which always exists
	Relations map[Key]*Relation
	Servers   map[string]*Server
	// Creators has, by schema, the users who have been granted CREATE on it. An empty name is PUBLIC.
	Creators map[string][]string
	// Collation is pgsmj's default. It must outlast the outages of the source that it came from.
	Collation *Collation
}

// Collation records a collation. Its Fingerprint is empty if it was stored before version 3.
type Collation struct {
	collate.Spec
	Fingerprint collate.Fingerprint
}

// The field tags in this file are the stored format. See Version before changing one.

// Schema is a schema of pgsmj's own.
type Schema struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
}

// Key is a relation's name as clients see it.
type Key struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

// Relation is something that queries can read. It has either a View or an Import.
type Relation struct {
	Key
	Owner   string  `json:"owner"`
	Comment string  `json:"comment,omitempty"`
	View    *View   `json:"view,omitempty"`
	Stored  *Stored `json:"stored,omitempty"` // if the view is materialized
	Import  *Import `json:"import,omitempty"`
}

// Stored is what a materialized view has besides its query: an identity, its readers and its rows.
type Stored struct {
	ID      string   `json:"id"`
	Readers []string `json:"readers,omitempty"`
	Run     *Run     `json:"run,omitempty"`
	// Digests has those of the views below it, as its owner found them.
	Digests []string `json:"digests,omitempty"`
}

// Run is algebra.Run, as it is stored.
type Run struct {
	Volume    string    `json:"volume"`
	Checksum  string    `json:"checksum"`
	Refreshed time.Time `json:"refreshed"`
	Rows      int64     `json:"rows"`
	Bytes     int64     `json:"bytes"`
	Widths    []int     `json:"widths,omitempty"`
	Key       []int     `json:"key,omitempty"`
	Quantiles [][]byte  `json:"quantiles,omitempty"`
	Distinct  int64     `json:"distinct,omitempty"`
}

// Import is a source's table, shown in a schema of pgsmj's under its own name.
type Import struct {
	Server string `json:"server"`
	Schema string `json:"schema"` // as the source names it
}

// View is a stored query.
type View struct {
	SQL     string   `json:"sql"` // with its tables' names qualified
	Columns []Column `json:"columns"`
	Inputs  []Input  `json:"inputs,omitempty"`
}

// Input is a relation that a view reads, with the columns that it had then. The view sees no others.
type Input struct {
	Key
	Owner   string   `json:"owner,omitempty"` // if it is one of pgsmj's views
	Columns []Column `json:"columns"`
}

// Column is a column of a view, or of its input. One of an input has a Type only if the view needs it.
type Column struct {
	Name      string `json:"name"`
	Type      Type   `json:"type,omitzero"`
	Collation string `json:"collation,omitempty"`
	Comment   string `json:"comment,omitempty"`
}

// Type names a data type. For an array, Schema and Name are its element's.
type Type struct {
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Array    bool   `json:"array,omitempty"`
	Modifier int32  `json:"modifier"` // pg_attribute's atttypmod
	SQL      string `json:"sql"`      // for messages
}

// Same reports whether two types are one. A source's type takes the schema of whichever source was read first, so all that
// counts of the schema is whether it is the system's.
func (t Type) Same(other Type) bool {
	return t.Name == other.Name && t.Array == other.Array && t.Modifier == other.Modifier &&
		(t.Schema == "pg_catalog") == (other.Schema == "pg_catalog")
}

// Server is a source that was made in SQL.
type Server struct {
	Name     string    `json:"name"`
	Owner    string    `json:"owner"`
	Wrapper  string    `json:"wrapper"`
	Type     string    `json:"type,omitempty"`
	Version  string    `json:"version,omitempty"`
	Options  []Option  `json:"options,omitempty"`
	Mappings []Mapping `json:"mappings,omitempty"`
}

// Mapping says who a user is at a server.
type Mapping struct {
	User    string   `json:"user,omitempty"` // empty for PUBLIC
	Options []Option `json:"options,omitempty"`
	// PasswordWaived says that an administrator who had logged in by password set password_required to false.
	PasswordWaived bool `json:"password_waived,omitempty"`
}

// Option is an option of a server or of a mapping.
type Option struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func NewSet() *Set {
	return &Set{Schemas: map[string]*Schema{}, Relations: map[Key]*Relation{}, Servers: map[string]*Server{}, Creators: map[string][]string{}}
}

func (s *Set) clone() Set {
	return Set{maps.Clone(s.Schemas), maps.Clone(s.Relations), maps.Clone(s.Servers), maps.Clone(s.Creators), s.Collation}
}

// SortedRelations returns the relations by schema and name.
func (s *Set) SortedRelations() []*Relation {
	return slices.SortedFunc(maps.Values(s.Relations), func(a, b *Relation) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
}

// SortedServers returns the servers by name.
func (s *Set) SortedServers() []*Server { return byName(s.Servers) }

func byName[T any](all map[string]T) []T {
	return lists.Map(slices.Sorted(maps.Keys(all)), func(name string) T { return all[name] })
}

// Change is what one statement does. It checks all that it assumes of the set, since it is made again on top of whatever
// other transactions commit before its own does.
type Change func(*Editor) error

// Editor is the copy of a Set that changes are applied to.
type Editor struct {
	Set
	notices []*pgerr.Error

	user     string // who makes the current change
	accounts Accounts
}

// Apply returns the set that some changes make of s, and their notices for the client.
func (s *Set) Apply(changes ...Change) (*Set, []*pgerr.Error, error) {
	e := &Editor{Set: s.clone()}
	for _, change := range changes {
		if err := change(e); err != nil {
			return nil, nil, err
		}
	}
	return &e.Set, e.notices, nil
}

// Notify adds a notice for the client.
func (e *Editor) Notify(format string, args ...any) {
	e.notices = append(e.notices, pgerr.New(pgerr.SuccessfulCompletion, format, args...))
}

// Refuse returns err, unless the statement said IF EXISTS or IF NOT EXISTS, which lenient tells. Then it is only a notice.
func (e *Editor) Refuse(err *pgerr.Error, lenient bool) error {
	if !lenient {
		return err
	}
	code := err.Code
	if code != pgerr.DuplicateObject && code != pgerr.DuplicateSchema && code != pgerr.DuplicateTable {
		code = pgerr.SuccessfulCompletion
	}
	e.notices = append(e.notices, pgerr.New(code, "%s, skipping", err.Message))
	return nil
}
