package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

func init() {
	for _, t := range []string{"json", "jsonb"} {
		register(extractingJSON(jsonMember), "->("+t+",text)", "->>("+t+",text)",
			t+"_object_field("+t+",text)", t+"_object_field_text("+t+",text)")
		register(extractingJSON(jsonElement), "->("+t+",int4)", "->>("+t+",int4)",
			t+"_array_element("+t+",int4)", t+"_array_element_text("+t+",int4)")
		register(extractingJSON(jsonAtPath), "#>("+t+",_text)", "#>>("+t+",_text)",
			t+"_extract_path("+t+",_text)", t+"_extract_path_text("+t+",_text)")
		register(appending(appendJSONKind), t+"_typeof("+t+")")
		register(unary(jsonArrayLength), t+"_array_length("+t+")")
	}
}

// jsonFinder returns the part of doc that a row of the second argument names, or nil.
type jsonFinder func(doc []byte, where *value.Vector, row int32) ([]byte, error)

func takesJSONB(site *Site) bool { return site.Args[0].Underlying() == value.JSONB }

// extractingJSON lifts a jsonFinder. The site's types say which of the four variants is meant.
func extractingJSON(newFinder func(*Site) jsonFinder) Factory {
	return func(site *Site) (Kernel, error) {
		find, canonical, asText := newFinder(site), takesJSONB(site), site.Result == value.Text
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			for _, row := range rows {
				doc := args[0].Bytes[row]
				if !canonical {
					switch err := json.CheckEscapes(doc); {
					case err != nil && site.Args[1].Underlying().Element != nil:
						return ErrDelegate // a NULL in the path would come first
					case err != nil:
						return err
					}
					doc = json.Trim(doc)
				}
				part, err := find(doc, args[1], row)
				if err != nil {
					return err
				}
				out.Bytes[row], out.Nulls[row] = part, part == nil || asText && json.KindOf(part) == json.Null
				if asText && part != nil && json.KindOf(part) == json.String {
					out.Bytes[row] = json.Unquote(site.Arena.Alloc(len(part)), part)
				}
			}
			return nil
		}, nil
	}
}

func jsonMember(*Site) jsonFinder {
	return func(doc []byte, name *value.Vector, row int32) ([]byte, error) {
		return json.Member(doc, name.Bytes[row]), nil
	}
}

func jsonElement(site *Site) jsonFinder {
	return func(doc []byte, indexes *value.Vector, row int32) ([]byte, error) {
		index := int(indexes.Ints[row])
		// PostgreSQL stores a jsonb scalar as an array of one, and here that shows.
		if takesJSONB(site) && json.KindOf(doc).Scalar() && (index == 0 || index == -1) {
			return doc, nil
		}
		return json.Element(doc, index), nil
	}
}

func jsonAtPath(site *Site) jsonFinder {
	steps := value.NewVector(value.Text, 0)
	return func(doc []byte, paths *value.Vector, row int32) ([]byte, error) {
		value.ReadElements(paths.Bytes[row], steps)
		if steps.Len() == 0 && !takesJSONB(site) && json.KindOf(doc).Scalar() {
			return nil, ErrDelegate // PostgreSQL keeps some of the space around it
		}
		for i, step := range steps.Bytes {
			switch {
			case doc == nil || steps.Nulls[i] || json.KindOf(doc).Scalar():
				return nil, nil
			case json.KindOf(doc) == json.Array:
				index, ok := json.ParseIndex(step)
				if !ok {
					return nil, nil
				}
				doc = json.Element(doc, index)
			case !takesJSONB(site) && i+1 < steps.Len() && repeatsJSONKey(doc, step):
				return nil, ErrDelegate // PostgreSQL follows the path under each, and carries state between them
			default:
				doc = json.Member(doc, step)
			}
		}
		return doc, nil
	}
}

func repeatsJSONKey(object, name []byte) bool {
	count := 0
	for members := json.Items(object); members.Next(); {
		if members.Called(name) {
			count++
		}
	}
	return count > 1
}

func appendJSONKind(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	return append(dst, json.KindOf(json.Trim(args[0].Bytes[row])).String()...), nil
}

func jsonArrayLength(doc []byte) (int64, error) {
	doc = json.Trim(doc)
	switch json.KindOf(doc) {
	case json.Array:
		return int64(json.Len(doc)), nil
	case json.Object:
		return 0, pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a non-array")
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a scalar")
}
