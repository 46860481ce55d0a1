package kernel

import (
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(buildingJSON(toJSON), "to_json(anyelement)", "to_jsonb(anyelement)",
		"row_to_json(record)", "array_to_json(anyarray)")
	register(buildingJSON(toJSONInLines), "row_to_json(record,bool)", "array_to_json(anyarray,bool)")
	register(buildingJSON(buildJSONArray),
		"json_build_array()", "json_build_array(any)", "jsonb_build_array()", "jsonb_build_array(any)")
	register(buildingJSON(buildJSONObject),
		"json_build_object()", "json_build_object(any)", "jsonb_build_object()", "jsonb_build_object(any)")
}

// buildingJSON lifts a function that needs a writer for each argument.
func buildingJSON(newAppender func(*Site, []jsonWriter) stringAppender) Factory {
	return func(site *Site) (Kernel, error) {
		writers := make([]jsonWriter, len(site.Args))
		for i, t := range site.Args {
			if !WritesAsJSON(t) {
				return nil, ErrDelegate
			}
			writers[i] = NewJSONWriter(t, site.Settings)
		}
		return jsonKernel(site, newAppender(site, writers)), nil
	}
}

func toJSON(_ *Site, writers []jsonWriter) stringAppender {
	return func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return writers[0](dst, args[0], int(row)), nil
	}
}

// toJSONInLines puts each outermost item on its own line, if the second argument says so.
func toJSONInLines(site *Site, writers []jsonWriter) stringAppender {
	inLines := newJSONValueWriter(site.Args[0].Underlying(), site.Settings, ",\n ")
	return func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		if args[1].Ints[row] != 0 {
			return inLines(dst, args[0], int(row)), nil
		}
		return writers[0](dst, args[0], int(row)), nil
	}
}

func buildJSONArray(_ *Site, writers []jsonWriter) stringAppender {
	return jsonArrayAppender(writers, true)
}

func buildJSONArrayWithoutNulls(_ *Site, writers []jsonWriter) stringAppender {
	return jsonArrayAppender(writers, false)
}

func jsonArrayAppender(writers []jsonWriter, keepsNulls bool) stringAppender {
	return func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		dst = append(dst, '[')
		start := len(dst)
		for i, write := range writers {
			if args[i].Nulls[row] && !keepsNulls {
				continue
			}
			if len(dst) > start {
				dst = append(dst, ", "...)
			}
			dst = write(dst, args[i], int(row))
		}
		return append(dst, ']'), nil
	}
}

func buildJSONObject(site *Site, writers []jsonWriter) stringAppender {
	return func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		if len(args)%2 != 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "argument list must have even number of elements").
				WithHint("The arguments of %s_build_object() must consist of alternating keys and values.", site.Result)
		}
		dst = append(dst, '{')
		for i := 0; i < len(args); i += 2 {
			if err := checkJSONKey(site, i, args[i].Nulls[row]); err != nil {
				return nil, err
			}
			if i > 0 {
				dst = append(dst, ", "...)
			}
			start := len(dst)
			dst = writers[i](dst, args[i], int(row))
			if dst[start] != '"' {
				dst = append(slices.Insert(dst, start, '"'), '"')
			}
			dst = writers[i+1](append(dst, " : "...), args[i+1], int(row))
		}
		return append(dst, '}'), nil
	}
}

func checkJSONKey(site *Site, position int, null bool) error {
	switch t := site.Args[position].Underlying(); {
	case null && site.Result == value.JSONB:
		return pgerr.New(pgerr.InvalidParameterValue, "argument %d: key must not be null", position+1)
	case null:
		return pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
	case t == value.JSON || t == value.JSONB || t.Category == value.ArrayCategory || t.Category == value.CompositeCategory:
		return pgerr.New(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	}
	return nil
}
