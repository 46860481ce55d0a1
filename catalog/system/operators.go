package system

import (
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Only the built-in operators are shown.
func init() {
	contents["pg_operator"] = func(v *View, w *Writer) {
		for f := range each(v, operators) {
			w.Row().OID("oid", operatorOID(v.Catalog, f)).Text("oprname", f.Name).OID("oprnamespace", catalogSchemaOID).
				OID("oprowner", ownerOID).letter("oprkind", 'l').Bool("oprcanmerge", f.Equality).
				OID("oprright", f.Args[len(f.Args)-1].OID).OID("oprresult", f.Result.OID).OID("oprcode", f.OID)
			if len(f.Args) == 2 {
				w.letter("oprkind", 'b').OID("oprleft", f.Args[0].OID)
			}
		}
	}
}

func operatorOID(c *catalog.Catalog, f *algebra.Function) value.OID {
	return c.OID("operator " + f.Signature())
}

func (v *View) operatorName(f *algebra.Function) string {
	names := append([]string{"NONE"}, lists.Map(f.Args, v.typeName)...)
	return f.Name + "(" + strings.Join(names[len(names)-2:], ",") + ")"
}

func (v *View) operatorNamed(text string) (value.OID, error) {
	name, list, found := strings.Cut(text, "(")
	if !found {
		return 0, errNoArguments
	}
	isNone := func(arg string) bool { return strings.EqualFold(arg, "none") }
	args, err := v.typesNamed(slices.DeleteFunc(argumentNames(list), isNone))
	if err != nil {
		return 0, err
	}
	for _, f := range builtin.Operators(strings.TrimPrefix(strings.TrimSpace(name), "pg_catalog.")) {
		if slices.Equal(f.Args, args) {
			return operatorOID(v.Catalog, f), nil
		}
	}
	return 0, pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s", text)
}
