package kernel

import (
	"strings"

	"pgsmj/catalog/system"
	"pgsmj/internal/base/value"
)

// The functions that describe the catalog belong to package system. They are not hot, and take a row at a time.

func catalogFunction(signature string) Factory {
	name, _, _ := strings.Cut(signature, "(")
	f := system.Functions[name]
	if f == nil {
		return nil
	}
	return func(site *Site) (Kernel, error) {
		call := site.catalogCall()
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			d, err := f(withArguments(call, args, int(row)))
			out.Set(int(row), d)
			return err
		}), nil
	}
}

func catalogGenerator(signature string) GeneratorFactory {
	name, _, _ := strings.Cut(signature, "(")
	generate := system.Generators[name]
	if generate == nil {
		return nil
	}
	return func(site *Site) (Generator, error) {
		call, fields := site.catalogCall(), make([]*value.Vector, len(site.Result.Fields))
		for i, f := range site.Result.Fields {
			fields[i] = value.NewVector(f.Type, 1)
		}
		return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
			return generate(withArguments(call, args, row), func(values ...value.Datum) error {
				if len(fields) == 0 {
					return yield(values[0])
				}
				for i, d := range values {
					fields[i].Set(0, d)
				}
				return yield(value.Datum{Bytes: value.AppendRecord(nil, fields, 0)})
			})
		}, nil
	}
}

func (s *Site) catalogCall() *system.Call {
	return &system.Call{View: s.Catalog, Ctx: s.Delegator.Ctx, Types: s.Args, Args: make([]value.Datum, len(s.Args))}
}

func withArguments(call *system.Call, args []*value.Vector, row int) *system.Call {
	for i, arg := range args {
		call.Args[i] = arg.Datum(row)
	}
	return call
}
