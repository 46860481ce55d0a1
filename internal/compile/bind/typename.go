package bind

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// Limits on type modifiers, and the length of the header that PostgreSQL adds into most of them.
const (
	maxStringLength     = 10 << 20
	maxNumericPrecision = 1000
	maxTimePrecision    = 6
	typmodHeader        = 4
)

func (b *binder) typeName(name *pg.TypeName) (*value.Type, int32) {
	schema, bare := b.objectName(name.Names, name.Location)
	t, err := b.Catalog.Type(schema, bare)
	check(err, name.Location)
	written := strings.Join(names(name.Names), ".")
	element := t
	if len(name.ArrayBounds) > 0 {
		written += "[]"
		if t != nil && t.Category != value.ArrayCategory {
			t = t.Array
		}
	}
	if t == nil {
		b.checkSchema(schema, name.Location)
		failAt(name.Location, pgerr.UndefinedObject, `type "%s" does not exist`, written)
	}
	if t.Category == value.PseudoCategory && t != anyRecord && t != anyRecord.Array {
		unsupported(name.Location, "a cast to the pseudo-type %s", t)
	}
	if element.OID >= value.FirstUserOID {
		b.noteType(element)
		b.sources = append(b.sources, b.Catalog.SourceOfType(schema, element))
	}
	if len(name.Typmods) == 0 {
		return t, value.NoTypmod
	}
	if element.FromExtension() {
		unsupported(name.Location, "a type modifier on %s", t)
	}
	typmod, err := encodeTypmod(element, modifiers(name))
	check(err, name.Location)
	return t, typmod
}

func modifiers(name *pg.TypeName) []int32 {
	numbers := make([]int32, len(name.Typmods))
	for i, node := range name.Typmods {
		constant := node.GetAConst()
		if number := constant.GetIval(); number != nil {
			numbers[i] = number.Ival
			continue
		}
		text := constant.GetSval().GetSval() + constant.GetFval().GetFval()
		if ref := node.GetColumnRef(); ref != nil {
			_, text = splitName(ref.Fields)
		} else if constant == nil {
			failAt(name.Location, pgerr.SyntaxError, "type modifiers must be simple constants or identifiers")
		}
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			failAt(name.Location, pgerr.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, text)
		}
		numbers[i] = int32(number)
	}
	return numbers
}

func encodeTypmod(t *value.Type, numbers []int32) (int32, error) {
	invalid := func(format string, args ...any) (int32, error) {
		return 0, pgerr.New(pgerr.InvalidParameterValue, format, args...)
	}
	first := numbers[0]
	switch t.Name {
	case "numeric":
		scale := append(numbers, 0)[1]
		switch {
		case len(numbers) > 2:
			return invalid("invalid NUMERIC type modifier")
		case first < 1 || first > maxNumericPrecision:
			return invalid("NUMERIC precision %d must be between 1 and %d", first, maxNumericPrecision)
		case scale < -maxNumericPrecision || scale > maxNumericPrecision:
			return invalid("NUMERIC scale %d must be between %d and %d", scale, -maxNumericPrecision, maxNumericPrecision)
		}
		return (first<<16 | scale&0x7FF) + typmodHeader, nil
	case "interval":
		return datetime.IntervalTypmod(first, append(numbers, -1)[1])
	case "varchar", "bpchar", "bit", "varbit":
		name := strings.TrimPrefix(t.Name, "bp")
		switch {
		case len(numbers) > 1:
			return invalid("invalid type modifier")
		case first < 1:
			return invalid("length for type %s must be at least 1", name)
		case first > maxStringLength:
			return invalid("length for type %s cannot exceed %d", name, maxStringLength)
		case t.Collatable:
			return first + typmodHeader, nil
		}
		return first, nil
	case "time", "timetz", "timestamp", "timestamptz":
		if len(numbers) > 1 || first < 0 {
			return invalid("invalid type modifier")
		}
		return min(first, maxTimePrecision), nil
	}
	return 0, pgerr.New(pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, t.Name)
}

// TypeNamed resolves a type's name, written as in a cast.
func TypeNamed(text string, env Env) (t *value.Type, typmod int32, err error) {
	defer func() {
		if err != nil { // A position in text is none in the client's statement.
			moved := *pgerr.From(err)
			moved.Offset, err = 0, &moved
		}
	}()
	defer catch(&err)
	statements, err := Parse("DROP TYPE " + text) // whose grammar is a bare list of types
	if err != nil {
		return nil, 0, err
	}
	listed := statements[0].tree.GetDropStmt().Objects
	if len(statements) > 1 || len(listed) > 1 {
		return nil, 0, pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
	}
	b, name := &binder{Env: env}, listed[0].GetTypeName()
	schema, bare := splitName(name.Names)
	t, _ = b.Catalog.Type(schema, bare)
	if t != nil && t.Category == value.PseudoCategory {
		return t, value.NoTypmod, nil
	}
	t, typmod = b.typeName(name)
	return t, typmod, nil
}
