package kernel

import (
	"strings"

	"pgsmj/exec/kernel/jsonpath"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

// The kernels here are for the SQL standard's JSON syntax, in its forms that have no PASSING, ON EMPTY or ON ERROR. So an error of
// the path, or of converting its result, gives NULL or false.

func init() {
	for name, fits := range map[string]func(json.Kind) bool{
		"":        func(json.Kind) bool { return true },
		" SCALAR": json.Kind.Scalar,
		" ARRAY":  func(kind json.Kind) bool { return kind == json.Array },
		" OBJECT": func(kind json.Kind) bool { return kind == json.Object },
	} {
		syntaxes["(%s IS JSON"+name+")"] = isJSON(fits)
	}
	const maxArguments = 100
	for more := range maxArguments {
		syntaxes["JSON_ARRAY(%s"+strings.Repeat(", %s", more)+")"] = buildingJSON(buildJSONArrayWithoutNulls)
	}
	syntaxes["JSON_EXISTS(%s, %s)"] = standardPathFunction(func(*Site) pathEvaluation { return jsonExists })
	syntaxes["JSON_VALUE(%s, %s)"] = standardPathFunction(jsonValue)
	for name := range strings.FieldsSeq("text varchar bool int2 int4 int8 float4 float8 numeric date time timestamp timestamptz interval uuid") {
		syntaxes["JSON_VALUE(%s, %s RETURNING pg_catalog."+algebra.QuoteName(name)+")"] = standardPathFunction(jsonValue)
	}
	for clause, wraps := range map[string]func(items int) bool{
		"":                          func(int) bool { return false },
		" WITHOUT WRAPPER":          func(int) bool { return false },
		" WITH WRAPPER":             func(items int) bool { return items > 0 },
		" WITH CONDITIONAL WRAPPER": func(items int) bool { return items > 1 },
	} {
		for _, quotes := range []string{"", " KEEP QUOTES"} {
			syntaxes["JSON_QUERY(%s, %s"+clause+quotes+")"] = standardPathFunction(func(*Site) pathEvaluation { return jsonQuery(wraps) })
		}
	}
}

func isJSON(fits func(json.Kind) bool) Factory {
	return func(site *Site) (Kernel, error) {
		if site.Args[0] == value.Bytea {
			return nil, ErrDelegate
		}
		return nullIfAnyNull(unary(func(text []byte) (int64, error) {
			err := json.Validate(text)
			if pgerr.Is(err, pgerr.StatementTooComplex) {
				return 0, err
			}
			return value.Truth(err == nil && fits(json.KindOf(json.Trim(text)))), nil
		}))(site)
	}
}

// nullIfAnyNull makes a kernel strict, for a function that is not declared so.
func nullIfAnyNull(factory Factory) Factory {
	return func(site *Site) (Kernel, error) {
		compute, err := factory(site)
		var present []int32
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			present = present[:0]
			for _, row := range rows {
				for _, arg := range args {
					out.Nulls[row] = out.Nulls[row] || arg.Nulls[row]
				}
				if !out.Nulls[row] {
					present = append(present, row)
				}
			}
			return compute(args, out, present)
		}, err
	}
}

// standardPathFunction also takes its document as json or as a string.
func standardPathFunction(newEvaluation func(*Site) pathEvaluation) Factory {
	return nullIfAnyNull(func(site *Site) (Kernel, error) {
		t, evaluate := site.Args[0], newEvaluation(site)
		if t != value.JSONB && t != value.JSON && t != value.Text && t != value.Varchar {
			return nil, ErrDelegate
		}
		var normalizer json.Normalizer
		var canonical []byte
		return pathFunction(func(path *jsonpath.Path, in jsonpath.Input) (_ value.Datum, err error) {
			if t != value.JSONB {
				canonical, err = normalizer.Append(canonical[:0], in.Document)
				in.Document = canonical
			}
			if err != nil {
				return value.Datum{}, err
			}
			return evaluate(path, in)
		})(site)
	})
}

func jsonExists(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
	truth, err := path.Exists(in)
	return value.Datum{Int: value.Truth(truth == jsonpath.True)}, err
}

func jsonValue(site *Site) pathEvaluation {
	result := value.NewVector(site.Result, 1)
	return func(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
		items, complete, err := path.Query(in)
		if !complete || len(items) != 1 {
			return value.Datum{Null: true}, err
		}
		text := items[0]
		switch json.KindOf(text) {
		case json.String:
			text = json.Unquote(nil, text)
		case json.Boolean: // It is written as SQL's boolean is.
			text = text[:1]
		case json.Null, json.Array, json.Object:
			return value.Datum{Null: true}, nil
		}
		result.Nulls[0] = site.Result.Codec.ParseText(result, 0, text, site.Settings) != nil
		return result.Datum(0), nil
	}
}

func jsonQuery(wraps func(items int) bool) pathEvaluation {
	return func(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
		switch items, complete, err := path.Query(in); {
		case complete && wraps(len(items)):
			return jsonArrayOf(items)
		case complete && len(items) == 1:
			return value.Datum{Bytes: items[0]}, nil
		default:
			return value.Datum{Null: true}, err
		}
	}
}
