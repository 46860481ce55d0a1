package kernel

import (
	"bytes"
	"unicode/utf8"

	"pgsmj/internal/base/value"
)

func init() {
	register(arrayToString, "array_to_string(anyarray,text)", "array_to_string(anyarray,text,text)")
	register(stringToArray, "string_to_array(text,text)", "string_to_array(text,text,text)")
	registerGenerator(stringToTable, "string_to_table(text,text)", "string_to_table(text,text,text)")
}

func arrayToString(site *Site) (Kernel, error) {
	elements, err := newElements(site.Args[0])
	null := func(args []*value.Vector, row int32) bool { return args[0].Nulls[row] || args[1].Nulls[row] }
	return nullableKernel(site, null, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		value.ReadElements(args[0].Bytes[row], elements)
		var before []byte
		for i, null := range elements.Nulls {
			switch {
			case !null:
				dst = elements.AppendText(append(dst, before...), i, site.Settings)
			case len(args) == 3 && !args[2].Nulls[row]:
				dst = append(append(dst, before...), args[2].Bytes[row]...)
			default:
				continue
			}
			before = args[1].Bytes[row]
			if len(dst) > maxStringSize {
				return nil, errStringBufferFull
			}
		}
		return dst, nil
	}), err
}

func stringToArray(site *Site) (Kernel, error) {
	split, err := stringToTable(site)
	if err != nil {
		return nil, err
	}
	var builder *arrayBuilder
	add := func(d value.Datum) error {
		builder.add(d)
		return nil
	}
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
		builder = b
		err := split(args, int(row), add)
		return !args[0].Nulls[row] && b.list(1), err
	})
}

// stringToTable cuts a string at a separator, or into characters if that is NULL. A piece that equals the third argument
// becomes NULL.
func stringToTable(site *Site) (Generator, error) {
	if checkSearchable(site) != nil {
		return nil, ErrDelegate // Whether PostgreSQL minds depends on the arguments.
	}
	return func(args []*value.Vector, row int, yield func(value.Datum) error) (err error) {
		rest, separator := args[0].Bytes[row], args[1].Bytes[row]
		for more := !args[0].Nulls[row] && len(rest) > 0; more && err == nil; {
			var piece []byte
			switch {
			case args[1].Nulls[row]:
				_, size := utf8.DecodeRune(rest)
				piece, rest, more = rest[:size], rest[size:], size < len(rest)
			case len(separator) == 0:
				piece, more = rest, false
			default:
				piece, rest, more = bytes.Cut(rest, separator)
			}
			null := len(args) == 3 && !args[2].Nulls[row] && bytes.Equal(piece, args[2].Bytes[row])
			err = yield(value.Datum{Null: null, Bytes: piece})
		}
		return err
	}, nil
}
