package datetime

import (
	"strings"

	"pgsmj/internal/base/pgerr"
)

// Field is what extract or date_trunc is asked for. Whether it makes sense is only known once the type is.
type Field struct {
	name      string
	unit      unit
	isMeasure bool // named as in an interval, which is all that date_trunc knows
	reserved  bool // a word like "now" or "epoch"
}

// The names of types in the errors about fields.
const (
	dateName        = "date"
	timeName        = "time without time zone"
	timestampName   = "timestamp without time zone"
	timestampTZName = "timestamp with time zone"
	intervalName    = "interval"
)

// maxFieldName is the length of an identifier, to which errors cut a field's name.
const maxFieldName = 63

// FieldNamed returns the field with a name in any letter case.
func FieldNamed(name string) Field {
	f := Field{name: strings.ToValidUTF8(lowerASCII(name[:min(len(name), maxFieldName)]), "")}
	f.unit = unitNamed(f.name)
	if f.unit != noUnit {
		f.isMeasure = true
		return f
	}
	switch k := keywords[f.name]; {
	case k.kind == labelWord:
		f.unit = unit(k.value)
	case k == keyword{constantWord, unixEpoch}:
		f.unit, f.reserved = epoch, true
	default:
		f.reserved = k.kind == constantWord || k.kind == dayWord || k.kind == nowWord || k.kind == midnightWord
	}
	return f
}

// refuse returns the error for a field that a type does not have.
func (f Field) refuse(typeName string) *pgerr.Error {
	dated := typeName != timeName && typeName != intervalName
	if f.unit != noUnit || f.reserved && dated {
		return f.unsupported(typeName)
	}
	return f.unrecognized(typeName)
}

func (f Field) unsupported(typeName string) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, f.name, typeName)
}

func (f Field) unrecognized(typeName string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, f.name, typeName)
}
