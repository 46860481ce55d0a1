package value

import "slices"

var (
	Int2     = builtin(21, "int2", "smallint", IntLayout, &integerCodec{name: "smallint", size: 2})
	Int4     = builtin(23, "int4", "integer", IntLayout, &integerCodec{name: "integer", size: 4})
	Int8     = builtin(20, "int8", "bigint", IntLayout, &integerCodec{name: "bigint", size: 8})
	ObjectID = builtin(26, "oid", "oid", IntLayout, oidCodec{})
	Float4   = builtin(700, "float4", "real", FloatLayout, float4Codec)
	Float8   = builtin(701, "float8", "double precision", FloatLayout, float8Codec)
	Numeric  = builtin(1700, "numeric", "numeric", NumericLayout, numericCodec{})
)

var (
	Date        = builtin(1082, "date", "date", IntLayout, dateCodec{})
	Time        = builtin(1083, "time", "time without time zone", IntLayout, timeCodec{})
	Timestamp   = builtin(1114, "timestamp", "timestamp without time zone", IntLayout, timestampCodec{})
	TimestampTZ = builtin(1184, "timestamptz", "timestamp with time zone", IntLayout, timestampTZCodec{})
	Interval    = builtin(1186, "interval", "interval", IntervalLayout, intervalCodec{})
)

// Truth values and strings. A bool is 0 or 1, a "char" is 0 to 255, a bpchar keeps its padding, and a uuid is 16 bytes.
// Unknown is the type of a literal or parameter that nothing has given a type yet.
var (
	Bool    = builtin(16, "bool", "boolean", IntLayout, boolCodec{})
	Char    = builtin(18, "char", `"char"`, IntLayout, charCodec{})
	Text    = builtin(25, "text", "text", BytesLayout, textCodec{})
	Varchar = builtin(1043, "varchar", "character varying", BytesLayout, textCodec{})
	Bpchar  = builtin(1042, "bpchar", "character", BytesLayout, textCodec{})
	Name    = builtin(19, "name", "name", BytesLayout, nameCodec{})
	Unknown = builtin(705, "unknown", "unknown", BytesLayout, textCodec{})
	Bytea   = builtin(17, "bytea", "bytea", BytesLayout, byteaCodec{})
	UUID    = builtin(2950, "uuid", "uuid", BytesLayout, uuidCodec{})
)

// Documents. Both are held as text: a json as it was written, and a jsonb as PostgreSQL prints it.
var (
	JSON  = builtin(114, "json", "json", BytesLayout, jsonCodec{})
	JSONB = builtin(3802, "jsonb", "jsonb", BytesLayout, jsonbCodec{})
)

var native []*Type

// builtin declares what is ours to decide about a type. The catalog fills in the rest from PostgreSQL's own table.
func builtin(oid OID, name, sqlName string, layout Layout, codec Codec) *Type {
	t := &Type{OID: oid, Schema: "pg_catalog", Name: name, SQLName: sqlName, Layout: layout, Codec: codec}
	native = append(native, t)
	return t
}

// NativeTypes returns the built-in types that pgsmj computes with.
func NativeTypes() []*Type { return slices.Clone(native) }
