// Package collate orders and case-maps text as PostgreSQL's collations do, with the libraries that PostgreSQL uses.
package collate

import "sync"

// Provider is the library behind a collation, in pg_collation's letters.
type Provider byte

// The providers.
const (
	Libc    Provider = 'c'
	ICU     Provider = 'i'
	Builtin Provider = 'b'
)

// Spec defines a collation. Equal specs behave alike, whatever they are called.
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

// Collation is a named collation. There is one per name, so pointers compare.
type Collation struct {
	Spec
	Schema, Name string
	// Reference has a source sort the strings under this collation, to check the local library against. It may be nil.
	Reference func(probes []string) ([]string, error)

	mu       sync.Mutex
	collator *Collator
	refusal  error // why there will never be a collator
}

// C is the collation "C".
var C = &Collation{Spec: Spec{Provider: Libc, Locale: "C", Ctype: "C"}, Schema: "pg_catalog", Name: "C"}

// IsDefault reports whether c is the collation "default".
func (c *Collation) IsDefault() bool { return c.Schema == "pg_catalog" && c.Name == "default" }

// NewDefault returns the collation "default" of a database with the given spec.
func NewDefault(spec Spec) *Collation {
	return &Collation{Spec: spec, Schema: "pg_catalog", Name: "default"}
}
