//go:build !serverless

package kernel_test

import (
	"errors"
	"slices"
	"strings"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/value"
)

// sampledContainers returns the types with parts whose codecs are checked.
func sampledContainers() (types []*value.Type) {
	for _, name := range []string{
		"_int4", "_text", "_numeric", "_timestamptz", "_bytea",
		"int4range", "numrange", "daterange", "tstzrange", "int4multirange", "nummultirange",
	} {
		types = append(types, typeCalled(name))
	}
	return types
}

// containerChoices gives the actual types to try for a polymorphic container.
var containerChoices = map[string][]string{
	"anyarray":           {"_int4", "_text", "_numeric"},
	"anycompatiblearray": {"_int4", "_text", "_numeric"},
	"anyrange":           {"int4range", "numrange", "daterange"},
	"anymultirange":      {"int4multirange", "nummultirange"},
}

// containerInstances is instances for a function of a polymorphic container. It returns nil for any other.
func (f catalogFunction) containerInstances() (instances []catalogFunction) {
	at := slices.IndexFunc(f.args, func(typ *value.Type) bool { return containerChoices[typ.Name] != nil })
	if at < 0 {
		return nil
	}
	for _, name := range containerChoices[f.args[at].Name] {
		container := typeCalled(name)
		single := container
		if container.IsMultirange() {
			single = container.Element
		}
		actual := func(declared *value.Type) *value.Type {
			switch {
			case declared == f.args[at]:
				return container
			case declared.Name == "anyrange":
				return single
			case declared.Name == "anymultirange":
				return typeCalled(strings.Replace(single.Name, "range", "multirange", 1))
			case isPolymorphic(declared):
				return single.Element
			}
			return declared
		}
		instance := f
		instance.args, instance.result = nil, actual(f.result)
		for _, arg := range f.args {
			instance.args = append(instance.args, actual(arg))
		}
		instances = append(instances, instance)
	}
	return instances
}

// generatedLimit is how many of a generator's values are compared.
const generatedLimit = 20

var errEnoughValues = errors.New("enough values")

// factory returns f's kernel, or one that collects its generator's first values in an array.
func (f catalogFunction) factory() kernel.Factory {
	if !f.returnsSet {
		return kernel.Lookup(f.signature)
	}
	return func(site *kernel.Site) (kernel.Kernel, error) {
		inner := *site
		inner.Result = site.Result.Element
		generate, err := kernel.LookupGenerator(f.signature)(&inner)
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			for _, row := range rows {
				values, count := value.NewVector(inner.Result, generatedLimit), 0
				keep := func(d value.Datum) error {
					d.Bytes = slices.Clone(d.Bytes)
					values.Set(count, d)
					count++
					if count == generatedLimit {
						return errEnoughValues
					}
					return nil
				}
				if !f.strict || !slices.ContainsFunc(args, func(arg *value.Vector) bool { return arg.Nulls[row] }) {
					if err := generate(args, int(row), keep); err != nil && !errors.Is(err, errEnoughValues) {
						return err
					}
				}
				out.Bytes[row] = value.AppendArray(nil, []value.Dimension{{Length: int32(count), Lower: 1}}, values)
			}
			return nil
		}, err
	}
}
