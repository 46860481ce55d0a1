// Package collate orders and case-maps text as PostgreSQL's collations do, with the libraries that PostgreSQL uses.
package collate

import (
	"cmp"
	"sync"
)

// Provider is the library behind a collation, in pg_collation's letters.
type Provider byte

const (
	Libc    Provider = 'c'
	ICU     Provider = 'i'
	Builtin Provider = 'b'
)

// Spec defines a collation. Under one version of its library, equal specs behave alike, whatever they are called.
type Spec struct {
	Provider         Provider
	Locale           string // LC_COLLATE, or the ICU or builtin locale
	Ctype            string // LC_CTYPE; libc only
	Rules            string // ICU tailoring
	Nondeterministic bool   // different bytes may be equal
}

// Bytewise reports whether the collation orders UTF-8 text by its bytes.
func (s Spec) Bytewise() bool {
	return s.Provider == Builtin || s.Provider == Libc && (s.Locale == "C" || s.Locale == "POSIX")
}

// Collation is a named collation. There is one per name and order, so pointers compare.
type Collation struct {
	Spec
	Schema, Name string
	// Reference asks the source that defines the collation for its Fingerprint. If it is nil, this host's library defines it.
	Reference func() (Fingerprint, error)
	// Hosted says that no source has a say in the collation: this host's libraries define all of it.
	Hosted bool
	// Original is set where a later source sorts otherwise under the same name and spec. It is the earlier source's collation.
	Original *Collation
	labels   []string // of an enum

	mu          sync.Mutex
	fingerprint Fingerprint // once Reference has answered
	collator    *Collator
	refusal     error // why there will never be a collator
}

// C is the collation "C".
var C = &Collation{Spec: Spec{Provider: Libc, Locale: "C", Ctype: "C"}, Schema: "pg_catalog", Name: "C"}

// IsDefault reports whether c is the collation "default".
func (c *Collation) IsDefault() bool { return c.Schema == "pg_catalog" && c.Name == "default" }

// NewDefault returns the collation "default" of a database with the given spec.
func NewDefault(spec Spec) *Collation {
	return &Collation{Spec: spec, Schema: "pg_catalog", Name: "default"}
}

// NewUnknown returns a collation "default" whose definition is not known. Text under it can be tested for equality, and anything
// more fails with the given error.
func NewUnknown(why error) *Collation {
	c := NewDefault(Spec{Provider: Libc})
	c.refusal = why
	return c
}

// IsUnknown reports whether c came from NewUnknown.
func (c *Collation) IsUnknown() bool { return c.IsDefault() && c.Spec == Spec{Provider: Libc} }

// Common returns the collation under which text of c and text of other meet, or nil if the two conflict.
func (c *Collation) Common(other *Collation) *Collation {
	original := cmp.Or(c.Original, c)
	switch {
	case c == other || other.IsDefault():
		return c
	case c.IsDefault():
		return other
	case original == cmp.Or(other.Original, other):
		return original
	}
	return nil
}
