package catalog

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Registry gives the sources' types, functions and collations one identity each, and objects OIDs of pgsmj's own. It only grows, so
// what a prepared statement refers to stays valid when catalogs are read again. It is safe for concurrent use.
type Registry struct {
	// startedWith has the sources that there were at the start. It does not change after that.
	startedWith map[string]bool

	mu               sync.Mutex
	defaultCollation *collate.Collation
	// awaited is the source that is to give the default collation, if one is. Until it has, that is only a stand-in.
	awaited    string
	collations map[collationKey]*collate.Collation
	types      map[string]*value.Type
	functions  map[value.OID]*algebra.Function
	oids       map[string]value.OID
	taken      map[value.OID]bool
}

type collationKey struct {
	spec         collate.Spec
	schema, name string
	variant      collate.Fingerprint
}

// NewRegistry returns one that knows only the collation "C".
func NewRegistry() *Registry {
	return &Registry{
		startedWith: map[string]bool{},
		collations:  map[collationKey]*collate.Collation{keyOf(collate.C): collate.C},
		types:       map[string]*value.Type{},
		functions:   map[value.OID]*algebra.Function{},
		oids:        map[string]value.OID{},
		taken:       map[value.OID]bool{},
	}
}

// Collation returns the registered collation like c, which is c if there was none. The first source's default collation
// stands for every source's.
func (r *Registry) Collation(c *collate.Collation) *collate.Collation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.IsDefault() {
		if r.defaultCollation == nil {
			r.defaultCollation = c
		}
		return r.defaultCollation
	}
	return r.register(keyOf(c), c)
}

func keyOf(c *collate.Collation) collationKey {
	return collationKey{spec: c.Spec, schema: c.Schema, name: c.Name}
}

func (r *Registry) register(key collationKey, c *collate.Collation) *collate.Collation {
	if r.collations[key] == nil {
		r.collations[key] = c
	}
	return r.collations[key]
}

// Variant returns the registered collation for a source's own, which has the original's name and spec but may sort otherwise.
func (r *Registry) Variant(original, own *collate.Collation) *collate.Collation {
	fingerprint, err := own.Fingerprint()
	if err != nil || own == original {
		return original
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := keyOf(own)
	key.variant, own.Original = fingerprint, original
	return r.register(key, own)
}

// OfferDefault is Collation for a source's default. It takes the place of a stand-in if that source is the one awaited.
func (r *Registry) OfferDefault(source string, c *collate.Collation) *collate.Collation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.defaultCollation == nil || r.awaited == source {
		r.defaultCollation, r.awaited = c, ""
	}
	return r.defaultCollation
}

// await has a source give the default collation, and sets what stands in until then. With no source, the stand-in stays.
func (r *Registry) await(source string, standIn *collate.Collation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.awaited, r.defaultCollation = source, standIn
}

func (r *Registry) awaitedSource() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.awaited
}

// knownDefault returns the default collation, or nil if none has been registered.
func (r *Registry) knownDefault() *collate.Collation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.defaultCollation
}

// Type returns the registered type with t's name and definition, which is t, given an OID and an array type, if there
// was none. The types that t is made of must be registered. A distinction, if not empty, keeps it apart from types that have another.
func (r *Registry) Type(t *value.Type, distinction string) *value.Type {
	key := typeKey(t) + distinction
	if dependsOnDefault(t) && r.awaitedSource() != "" {
		key += " under a stand-in"
	}
	oid, arrayOID := r.OID("type "+key), r.OID("array "+key)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.types[key] == nil {
		t.OID = oid
		t.Array = &value.Type{
			OID: arrayOID, Schema: t.Schema, Name: "_" + t.Name, SQLName: t.SQLName + "[]", Size: -1,
			Category: value.ArrayCategory, Collatable: t.Collatable, Element: t,
		}
		r.chooseCodec(t)
		value.DefineArray(t.Array)
		r.types[key] = t
	}
	return r.types[key]
}

// chooseCodec leaves opaque the types whose behaviour is in the source's code, and not in its catalog.
func (r *Registry) chooseCodec(t *value.Type) {
	switch {
	case t.Base != nil:
	case t.Category == value.CompositeCategory:
		value.DefineRecord(t)
	case t.Category == value.EnumCategory:
		value.DefineEnum(t)
	case t.Name == "citext" && t.Category == value.StringCategory && r.defaultCollation != nil:
		if cases, err := r.defaultCollation.CaseMapper(); err == nil {
			value.DefineCitext(t, cases)
		}
	}
}

// dependsOnDefault reports whether a type's values compare by the default collation, whatever an expression's is.
func dependsOnDefault(t *value.Type) bool {
	return t.Name == "citext" || slices.ContainsFunc(t.Fields, func(f value.Field) bool { return f.Collation != nil && f.Collation.IsDefault() })
}

func typeKey(t *value.Type) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%q %c %q", t.Name, t.Category, t.Labels)
	for _, part := range []*value.Type{t.Base, t.Element} {
		if part != nil {
			fmt.Fprintf(&text, " %d(%d)", part.OID, t.BaseTypmod)
		}
	}
	for _, field := range t.Fields {
		fmt.Fprintf(&text, " %q:%d(%d)", field.Name, field.Type.OID, field.Typmod)
		if c := field.Collation; c != nil {
			fmt.Fprintf(&text, "%q", c.Name)
		}
	}
	return text.String()
}

// NameTable gives a source's table its Schema and its OID.
func (r *Registry) NameTable(table *algebra.Table) {
	table.Schema, table.OID = SchemaName(table.Source, table.RemoteSchema), r.TableOID(table)
}

// TableOID returns the OID of a source's table. For an import, that is the original's.
func (r *Registry) TableOID(table *algebra.Table) value.OID {
	return r.OID("table " + table.Source + "\x00" + table.RemoteSchema + "\x00" + table.Name)
}

// OID returns the OID for the object that key names. It is a hash of the key, and so the same after a restart, unless two
// hashes collide. It fits an int4, where some clients keep it.
func (r *Registry) OID(key string) value.OID {
	r.mu.Lock()
	defer r.mu.Unlock()
	if oid, found := r.oids[key]; found {
		return oid
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(key))
	for n := value.OID(hash.Sum32()); ; n++ {
		if oid := value.FirstUserOID + n%(math.MaxInt32-value.FirstUserOID); !r.taken[oid] {
			r.oids[key], r.taken[oid] = oid, true
			return oid
		}
	}
}
