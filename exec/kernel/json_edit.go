package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

func init() {
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return json.AppendWithoutNulls(dst, args[0].Bytes[row]), nil
	}), "jsonb_strip_nulls(jsonb)")
	register(func(site *Site) (Kernel, error) {
		return jsonKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
			return json.AppendJoined(dst, args[0].Bytes[row], args[1].Bytes[row]), nil
		}), nil
	}, "||(jsonb,jsonb)", "jsonb_concat(jsonb,jsonb)")
	register(appending(appendJSONBWithoutName), "-(jsonb,text)")
	register(appending(appendJSONBWithoutIndex), "-(jsonb,int4)")
	register(jsonbWithoutNames, "-(jsonb,_text)")
	register(editingJSONB("delete"), "#-(jsonb,_text)", "jsonb_delete_path(jsonb,_text)")
	register(editingJSONB("set"), "jsonb_set(jsonb,_text,jsonb,bool)")
	register(editingJSONB("insert"), "jsonb_insert(jsonb,_text,jsonb,bool)")
	register(jsonbSetLax, "jsonb_set_lax(jsonb,_text,jsonb,bool,text)")
}

var (
	errJSONBDeleteFromScalar = pgerr.New(pgerr.InvalidParameterValue, "cannot delete from scalar")
	errJSONBPathDimensions   = pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
)

// jsonKernel builds results as JSON text, which it normalizes if the site wants jsonb.
func jsonKernel(site *Site, appendJSON stringAppender) Kernel {
	if site.Result != value.JSONB {
		return appendingKernel(site, appendJSON)
	}
	var normalizer json.Normalizer
	var text []byte
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) (_ []byte, err error) {
		text, err = appendJSON(text[:0], args, row)
		if err != nil {
			return nil, err
		}
		return normalizer.Append(dst, text)
	})
}

func appendJSONBWithoutName(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	doc, name := args[0].Bytes[row], args[1].Bytes[row]
	if json.KindOf(doc).Scalar() {
		return nil, errJSONBDeleteFromScalar
	}
	return json.AppendWithout(dst, doc, func(_ int, item json.Cursor) bool { return item.Called(name) }), nil
}

func appendJSONBWithoutIndex(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	doc, index := args[0].Bytes[row], int(args[1].Ints[row])
	switch kind := json.KindOf(doc); {
	case kind.Scalar():
		return nil, errJSONBDeleteFromScalar
	case kind == json.Object:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot delete from object using integer index")
	case index < 0:
		index += json.Len(doc)
	}
	return json.AppendWithout(dst, doc, func(i int, _ json.Cursor) bool { return i == index }), nil
}

func jsonbWithoutNames(site *Site) (Kernel, error) {
	names := value.NewVector(value.Text, 0)
	named := func(_ int, item json.Cursor) bool {
		if site.Stopped() {
			return false
		}
		for i, name := range names.Bytes {
			if !names.Nulls[i] && item.Called(name) {
				return true
			}
		}
		return false
	}
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		switch doc := args[0].Bytes[row]; {
		case len(value.ReadArray(args[1].Bytes[row], names)) > 1:
			return nil, errJSONBPathDimensions
		case json.KindOf(doc).Scalar():
			return nil, errJSONBDeleteFromScalar
		default:
			return json.AppendWithout(dst, doc, named), nil
		}
	}), nil
}

// editingJSONB serves jsonb_set, jsonb_insert and, with only a document and a path, the operator #-.
func editingJSONB(verb string) Factory {
	return func(site *Site) (Kernel, error) {
		steps := value.NewVector(value.Text, 0)
		return jsonKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
			doc, dims := args[0].Bytes[row], value.ReadArray(args[1].Bytes[row], steps)
			edit := json.Edit{Path: steps.Bytes, Nulls: steps.Nulls}
			switch verb {
			case "set":
				edit.Value, edit.Create = args[2].Bytes[row], args[3].Ints[row] != 0
			case "insert":
				edit.Value, edit.Create, edit.Insert, edit.After = args[2].Bytes[row], true, true, args[3].Ints[row] != 0
			}
			switch {
			case len(dims) > 1:
				return nil, errJSONBPathDimensions
			case json.KindOf(doc).Scalar():
				return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot %s path in scalar", verb)
			case len(dims) == 0 || len(doc) == len("[]") && !edit.Create:
				return append(dst, doc...), nil
			}
			return edit.Append(dst, doc)
		}), nil
	}
}

// jsonbSetLax is jsonb_set, but its last argument says what a NULL in place of the new value does.
func jsonbSetLax(site *Site) (Kernel, error) {
	set, err := editingJSONB("set")(site)
	if err != nil {
		return nil, err
	}
	remove, err := editingJSONB("delete")(site)
	nulls := value.NewVector(value.JSONB, 0)
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		switch treatment := string(args[4].Bytes[row]); {
		case args[0].Nulls[row] || args[1].Nulls[row] || args[3].Nulls[row]:
			out.Nulls[row] = true
			return nil
		case args[4].Nulls[row]:
		case !args[2].Nulls[row]:
			return set(args, out, []int32{row})
		case treatment == "use_json_null":
			nulls.Resize(out.Len())
			nulls.Bytes[row] = []byte("null")
			return set([]*value.Vector{args[0], args[1], nulls, args[3]}, out, []int32{row})
		case treatment == "delete_key":
			return remove(args, out, []int32{row})
		case treatment == "return_target":
			out.Bytes[row] = args[0].Bytes[row]
			return nil
		case treatment == "raise_exception":
			return pgerr.New(pgerr.NullValueNotAllowed, "JSON value must not be null")
		}
		return pgerr.New(pgerr.InvalidParameterValue,
			`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
	}), err
}
