package system

import (
	"cmp"
	"iter"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// listing keeps objects in order, and finds them by OID.
type listing[T any] struct {
	all   []*T
	byOID map[value.OID]*T
}

func (l *listing[T]) add(oid value.OID, item *T) *T {
	if l.byOID == nil {
		l.byOID = map[value.OID]*T{}
	}
	l.all = append(l.all, item)
	l.byOID[oid] = item
	return item
}

// each yields one kind of object from both of a view's directories.
func each[T any](v *View, kind func(*directory) *listing[T]) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, d := range v.directories() {
			for _, item := range kind(d).all {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// find returns the object of one kind that has an OID, or nil.
func find[T any](v *View, kind func(*directory) *listing[T], oid value.OID) *T {
	both := v.directories()
	return cmp.Or(kind(both[0]).byOID[oid], kind(both[1]).byOID[oid])
}

// The kinds of object, for each and find.
func schemas(d *directory) *listing[object]               { return &d.schemas }
func classes(d *directory) *listing[class]                { return &d.classes }
func constraints(d *directory) *listing[constraint]       { return &d.constraints }
func domainChecks(d *directory) *listing[domainCheck]     { return &d.domainChecks }
func comments(d *directory) *listing[comment]             { return &d.comments }
func types(d *directory) *listing[typeEntry]              { return &d.types }
func functions(d *directory) *listing[algebra.Function]   { return &d.functions }
func operators(d *directory) *listing[algebra.Function]   { return &d.operators }
func collations(d *directory) *listing[collate.Collation] { return &d.collations }
