package algebra

import (
	"pgsmj/value"
	"pgsmj/value/collate"
)

// Table describes a table or view of a source. It is immutable.
type Table struct {
	Source       string
	RemoteSchema string
	RemoteOID    value.OID
	Schema, Name string // as clients see it
	OID          value.OID
	Attributes   []*Attribute
	PrimaryKey   []*Attribute
	Rows         float64 // estimated
	Bytes        int64   // on the source's disk; 0 if unknown

	// Lockable tables can be locked before the snapshot is taken. Splittable ones can be read in ranges.
	Lockable, Splittable bool
}

// Attribute describes a table's column.
type Attribute struct {
	Name    string
	Number  int16
	Type    *value.Type
	Typmod  int32
	NotNull bool
	// RemoteType is the OID that the source reports for the column.
	RemoteType value.OID
	// Collation is nil for a type that has none. A column with its database's default has pgsmj's default, which may
	// differ from RemoteCollation.
	Collation       *collate.Collation
	RemoteCollation collate.Spec

	Distinct     float64 // estimated number of values; 0 if unknown
	NullFraction float64
	Width        int // average, in bytes; 0 if unknown
}
