// Package value holds SQL's types and their values: column vectors, their text and binary forms, rows packed into
// bytes, and sort keys.
package value

import (
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/datetime"
)

// OID identifies an object in PostgreSQL's catalogs.
type OID uint32

// NoTypmod is the modifier of a type that has no length or precision.
const NoTypmod int32 = -1

// Layout says which of a Vector's slices holds a type's values.
type Layout uint8

// The layouts. Every fixed-width integer-like type widens to int64 and float4 to float64, so that one loop serves many.
const (
	BytesLayout Layout = iota
	IntLayout
	FloatLayout
	NumericLayout
	IntervalLayout
)

// Category is pg_type's typcategory, which steers implicit casts.
type Category byte

// The categories that type resolution singles out.
const (
	ArrayCategory     Category = 'A'
	BitCategory       Category = 'V'
	CompositeCategory Category = 'C'
	DatetimeCategory  Category = 'D'
	EnumCategory      Category = 'E'
	NumericCategory   Category = 'N'
	PseudoCategory    Category = 'P'
	RangeCategory     Category = 'R'
	StringCategory    Category = 'S'
	TimespanCategory  Category = 'T'
)

// Type describes a SQL type. There is one per type, so pointers compare.
type Type struct {
	OID        OID
	Schema     string
	Name       string // as in pg_type: int4
	SQLName    string // as in messages: integer
	Size       int16  // pg_type's typlen
	Category   Category
	Preferred  bool
	Collatable bool
	Delimiter  byte // between values in the text of an array; 0 means a comma
	Layout     Layout
	// Codec is nil for an opaque type, whose values are carried in the form that the source wrote them in.
	Codec Codec

	Element *Type // of an array, the subtype of a range, or the range type of a multirange
	Array   *Type // the array of this type
	Base    *Type // of a domain, never itself a domain
	// BaseTypmod is the modifier that a domain gives its base type.
	BaseTypmod int32
	Labels     []string // of an enum, in order
	Fields     []Field  // of a composite
}

// Field is a named part of a row.
type Field struct {
	Name   string
	Type   *Type
	Typmod int32
	// Collation orders the field when whole rows are compared. It is nil if the type is not collatable.
	Collation *collate.Collation
}

// FirstUserOID is the lowest OID of anything that a source defines.
const FirstUserOID OID = 16384

func (t *Type) String() string { return t.SQLName }

// Opaque reports whether pgsmj can only pass the type's values through.
func (t *Type) Opaque() bool { return t.Codec == nil }

// FromExtension reports whether t is a base type that a source defines, with operators that pgsmj knows nothing of.
func (t *Type) FromExtension() bool {
	return t.OID >= FirstUserOID && t.Element == nil && t.Base == nil &&
		t.Category != EnumCategory && t.Category != CompositeCategory
}

// Underlying returns a domain's base type, and any other type itself.
func (t *Type) Underlying() *Type {
	if t.Base != nil {
		return t.Base
	}
	return t
}

// Codec converts one type's values to and from PostgreSQL's text and binary forms.
//
// The Parse methods store one non-null value in v at row, and leave v.Nulls alone. The value may alias the input. They
// fail with PostgreSQL's SQLSTATE and message, and never panic on short or malformed input. Text is valid UTF-8 by the
// time it gets here. A type modifier is applied afterwards, by the type's length cast.
type Codec interface {
	ParseText(v *Vector, row int, text []byte, s *Settings) error
	ParseBinary(v *Vector, row int, data []byte) error
	AppendText(dst []byte, v *Vector, row int, s *Settings) []byte
	AppendBinary(dst []byte, v *Vector, row int) []byte
}

// Settings is what a session contributes to the text of values.
type Settings struct {
	datetime.Settings
	ExtraFloatDigits int     // PostgreSQL's default is 1: the shortest text that reads back exactly
	ByteaEscape      bool    // bytea_output is "escape", not "hex"
	Objects          Objects // may be nil
}
