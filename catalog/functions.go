package catalog

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Function is a function, aggregate or operator that a source defines.
type Function struct {
	*algebra.Function // as its qualified name means it
	// Shared is what its bare name means: a function that any source which defines it alike may compute.
	Shared       *algebra.Function
	RemoteSchema string
}

// Cast is a cast that a source defines.
type Cast struct {
	From, To *value.Type
	builtin.Cast
}

// functionName is a name as a statement writes it. The schema may be empty.
type functionName struct {
	schema, name string
	operator     bool
}

// Function returns the registered function with f's declaration and behaviour, which is f, given an OID, if there was
// none. behaviour is any text that differs between two that are declared alike but may give different answers.
func (r *Registry) Function(f *algebra.Function, behaviour string) *algebra.Function {
	key := fmt.Sprintf("function %q %q %q %c%c %q %q %v", f.Name, f.Extension, behaviour, f.Kind, f.Volatility,
		f.ArgNames, f.Defaults, []bool{f.Strict, f.ReturnsSet, f.Leakproof, f.Equality, f.OrderedSet, f.Variadic != nil})
	for _, t := range append(slices.Clip(f.Args), f.Result) {
		key += fmt.Sprint(" ", t.OID)
	}
	for _, output := range f.Outputs {
		key += fmt.Sprintf(" %q:%d", output.Name, output.Type.OID)
	}
	oid := r.OID(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.functions[oid] == nil {
		f.OID, r.functions[oid] = oid, f
	}
	return r.functions[oid]
}

// addFunctions offers a source's functions under their schemas' names, and under their bare names. There, as on a search
// path, a built-in one hides another with its arguments, and the source's public schema hides its others. Two that are
// left with the same arguments make a call ambiguous.
func (c *Catalog) addFunctions(source string, d *Description) {
	for _, f := range d.Functions {
		name := functionName{SchemaName(source, f.RemoteSchema), f.Name, f.Kind == algebra.Operator}
		c.functions[name] = append(c.functions[name], f.Function)
	}
	for _, f := range d.Functions {
		name := functionName{source, f.Name, f.Kind == algebra.Operator}
		hides := func(other *algebra.Function) bool { return slices.Equal(other.Args, f.Args) }
		if f.RemoteSchema != "public" && slices.ContainsFunc(c.functions[name], hides) {
			continue
		}
		name.schema = ""
		if known := c.lookUp(name); !slices.Contains(known, f.Shared) && !slices.ContainsFunc(builtins(name), hides) {
			c.functions[name] = append(slices.Clip(known), f.Shared)
		}
	}
	c.addCasts(d.Casts)
}

func (c *Catalog) addCasts(casts []Cast) {
	for _, cast := range casts {
		if _, found := c.FindCast(cast.From, cast.To); !found {
			c.casts[[2]*value.Type{cast.From, cast.To}] = cast.Cast
		}
	}
}

// addExtensions offers what the extensions of a server made in SQL define, since its imported columns may be of their types.
// They never displace a function that is known already.
func (c *Catalog) addExtensions(server string, d *Description) {
	for _, f := range d.Functions {
		if f.Extension == "" {
			continue
		}
		for _, schemaName := range []string{SchemaName(server, f.RemoteSchema), ""} {
			name := functionName{schemaName, f.Name, f.Kind == algebra.Operator}
			known := c.lookUp(name)
			if !slices.ContainsFunc(known, func(other *algebra.Function) bool { return slices.Equal(other.Args, f.Args) }) {
				c.functions[name] = append(slices.Clip(known), f.Function)
			}
		}
		for _, t := range append(slices.Clip(f.Args), f.Result) {
			c.addType(t)
		}
	}
	c.addCasts(slices.DeleteFunc(slices.Clone(d.Casts), func(cast Cast) bool {
		return !cast.From.Holds((*value.Type).FromExtension) && !cast.To.Holds((*value.Type).FromExtension)
	}))
}

// SchemaOf returns the schema by which a view of some tables should name a source's function, or "" for none. A qualified name lets
// that source compute, so it is of a source that the view reads, if it reads any.
func (c *Catalog) SchemaOf(f *algebra.Function, tables []*algebra.Table) string {
	if builtin.IsBundled(f) { // A source may come to define the bare name.
		return "pg_catalog"
	}
	for source, defined := range c.sourceFunctions() {
		isRead := slices.ContainsFunc(tables, func(t *algebra.Table) bool { return t.Source == source })
		if (defined.Function == f || defined.Shared == f) && (isRead || len(tables) == 0) {
			return SchemaName(source, defined.RemoteSchema)
		}
	}
	return ""
}

// Listed returns the function that the catalogs list for f. One that sources share is listed as each source's own.
func (c *Catalog) Listed(f *algebra.Function) *algebra.Function {
	for _, defined := range c.sourceFunctions() {
		if defined.Shared == f {
			return defined.Function
		}
	}
	return f
}

// SourceOf returns the source whose function a call has named under a schema, or "".
func (c *Catalog) SourceOf(schemaName string, f *algebra.Function) string {
	for source, defined := range c.sourceFunctions() {
		if defined.Function == f && SchemaName(source, defined.RemoteSchema) == schemaName {
			return source
		}
	}
	return ""
}

// sourceFunctions yields the functions that each source offers, in the sources' order.
func (c *Catalog) sourceFunctions() iter.Seq2[string, Function] {
	return func(yield func(string, Function) bool) {
		for source, d := range c.Descriptions() {
			configured := c.IsConfigured(source)
			for _, defined := range d.Functions {
				if (configured || defined.Extension != "") && !yield(source, defined) {
					return
				}
			}
		}
	}
}

func builtins(name functionName) []*algebra.Function {
	if name.operator {
		return builtin.Operators(name.name)
	}
	return builtin.Functions(name.name)
}

func (c *Catalog) lookUp(name functionName) []*algebra.Function {
	if found := c.functions[name]; found != nil || !slices.Contains([]string{"", "pg_catalog", "information_schema"}, name.schema) {
		return found
	}
	return builtins(name)
}

// withBundled is lookUp, with the extensions' functions that pgsmj offers by itself. Those give way to whatever a source defines under
// the name, or of operators to one on strings, and so are not offered while a source's definitions are unknown.
func (c *Catalog) withBundled(name functionName) []*algebra.Function {
	found, bundled := c.lookUp(name), builtin.Bundled(name.name)
	if len(bundled) == 0 || !slices.Contains([]string{"", "pg_catalog", "public"}, name.schema) {
		return found
	}
	displaces := func(f *algebra.Function) bool {
		takesString := slices.ContainsFunc(f.Args, func(t *value.Type) bool { return t.Category == value.StringCategory })
		return f.Schema != "" && (!name.operator || takesString)
	}
	isUnknown := func(m *member) bool { return m.isCollating() && c.unreadable[m.name] != nil }
	if name.schema != "pg_catalog" &&
		(slices.ContainsFunc(c.lookUp(functionName{"", name.name, name.operator}), displaces) || slices.ContainsFunc(c.members, isUnknown)) {
		return found
	}
	return slices.Concat(found, bundled)
}

// Functions returns the functions, aggregates and window functions that a name could mean. The schema may be empty. The
// caller must not change the list.
func (c *Catalog) Functions(schemaName, name string) []*algebra.Function {
	return c.withBundled(functionName{schema: schemaName, name: name})
}

// Operators returns the operators that a name could mean. It may start with a schema and a dot, which no operator has.
func (c *Catalog) Operators(name string) []*algebra.Function {
	dot := strings.LastIndexByte(name, '.')
	return c.withBundled(functionName{schema: name[:max(dot, 0)], name: name[dot+1:], operator: true})
}

// FindCast returns the cast between two types, if pg_cast has one. Where sources differ, the first one's holds.
func (c *Catalog) FindCast(from, to *value.Type) (builtin.Cast, bool) {
	if cast, found := builtin.FindCast(from, to); found {
		return cast, true
	}
	cast, found := c.casts[[2]*value.Type{from, to}]
	return cast, found
}
