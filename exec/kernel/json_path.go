package kernel

import (
	"bytes"
	"cmp"
	"errors"

	"pgsmj/exec/kernel/jsonpath"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
)

func init() {
	const binaryVersion = 1
	opaqueForms["jsonpath"] = opaqueForm{readingPaths, func(dst, text []byte) []byte { return append(append(dst, binaryVersion), text...) }}
	register(pathFunction(pathExists), "@?(jsonb,jsonpath)", "jsonb_path_exists_opr(jsonb,jsonpath)")
	register(pathFunction(pathMatch), "@@(jsonb,jsonpath)", "jsonb_path_match_opr(jsonb,jsonpath)")
	// The time zone matters only to the methods for dates and times.
	for _, rest := range []string{"(jsonb,jsonpath,jsonb,bool)", "_tz(jsonb,jsonpath,jsonb,bool)"} {
		register(pathFunction(pathExists), "jsonb_path_exists"+rest)
		register(pathFunction(pathMatch), "jsonb_path_match"+rest)
		register(pathFunction(pathQueryFirst), "jsonb_path_query_first"+rest)
		register(pathFunction(pathQueryArray), "jsonb_path_query_array"+rest)
		registerGenerator(pathQuery, "jsonb_path_query"+rest)
	}
}

// pathCache holds the last path that a site has met. A jsonpath is opaque, and so is held as its text.
type pathCache struct {
	site *Site
	text []byte
	path *jsonpath.Path
}

func (c *pathCache) parse(text []byte) (*jsonpath.Path, error) {
	if c.path != nil && bytes.Equal(c.text, text) {
		return c.path, nil
	}
	path, err := jsonpath.Parse(string(text), cmp.Or(c.site.DefaultCollation, collate.C))
	if err != nil {
		return nil, delegatingPaths(err)
	}
	c.text, c.path = append(c.text[:0], text...), path
	return path, nil
}

func delegatingPaths(err error) error {
	if errors.Is(err, jsonpath.ErrUnsupported) {
		return ErrDelegate
	}
	return err
}

// call returns a row's path and its input. The operators, which have only two arguments, are silent.
func (c *pathCache) call(args []*value.Vector, row int) (*jsonpath.Path, jsonpath.Input, error) {
	in := jsonpath.Input{Document: args[0].Bytes[row], Silent: true, Err: c.site.Err}
	if len(args) > 2 {
		in.Variables, in.Silent = args[2].Bytes[row], args[3].Ints[row] != 0
		if json.KindOf(in.Variables) != json.Object {
			return nil, in, pgerr.New(pgerr.InvalidParameterValue, `"vars" argument is not an object`).
				WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
		}
	}
	path, err := c.parse(args[1].Bytes[row])
	return path, in, err
}

func readingPaths(site *Site) (Kernel, error) {
	cache := &pathCache{site: site}
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		path, err := cache.parse(args[0].Bytes[row])
		if err != nil {
			return nil, err
		}
		return path.AppendText(dst), nil
	}), nil
}

// pathEvaluation computes one row's result. Its bytes are copied afterwards.
type pathEvaluation func(*jsonpath.Path, jsonpath.Input) (value.Datum, error)

func pathFunction(evaluate pathEvaluation) Factory {
	return func(site *Site) (Kernel, error) {
		cache := &pathCache{site: site}
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			path, in, err := cache.call(args, int(row))
			if err := cmp.Or(err, site.Arena.Err()); err != nil {
				return err
			}
			result, err := evaluate(path, in)
			result.Bytes = site.Arena.Copy(result.Bytes)
			out.Set(int(row), result)
			return delegatingPaths(err)
		}), nil
	}
}

func truthDatum(truth jsonpath.Truth, err error) (value.Datum, error) {
	return value.Datum{Int: value.Truth(truth == jsonpath.True), Null: truth == jsonpath.Unknown}, err
}

func pathExists(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
	return truthDatum(path.Exists(in))
}

func pathMatch(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
	return truthDatum(path.Match(in))
}

func pathQueryFirst(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
	items, _, err := path.Query(in)
	if len(items) == 0 {
		return value.Datum{Null: true}, err
	}
	return value.Datum{Bytes: items[0]}, err
}

func pathQueryArray(path *jsonpath.Path, in jsonpath.Input) (value.Datum, error) {
	items, _, err := path.Query(in)
	if err != nil {
		return value.Datum{}, err
	}
	return jsonArrayOf(items)
}

func jsonArrayOf(items [][]byte) (value.Datum, error) {
	const maxJSONBSize = 1<<28 - 1
	array := []byte{'['}
	for i, item := range items {
		if i > 0 {
			array = append(array, ", "...)
		}
		array = append(array, item...)
		if len(array) > maxJSONBSize {
			return value.Datum{}, pgerr.New(pgerr.ProgramLimitExceeded,
				"total size of jsonb array elements exceeds the maximum of %d bytes", maxJSONBSize)
		}
	}
	return value.Datum{Bytes: append(array, ']')}, nil
}

func pathQuery(site *Site) (Generator, error) {
	cache := &pathCache{site: site}
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		path, in, err := cache.call(args, row)
		if err != nil {
			return err
		}
		items, _, err := path.Query(in)
		if err != nil {
			return delegatingPaths(err)
		}
		return yieldEach(items, yield)
	}, nil
}
