package kernel

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// Some kernels have no signature to go by: those for special syntax, and those for the forms of an opaque type's values.

// syntaxes holds the kernels for special syntax, by its Template.
var syntaxes = map[string]Factory{}

// opaqueForm converts an opaque type's values, which are held as the text that PostgreSQL prints.
type opaqueForm struct {
	read         Factory // from any text
	appendBinary func(dst, text []byte) []byte
}

// opaqueForms holds them by the name of a built-in type.
var opaqueForms = map[string]opaqueForm{}

func formOf(t *value.Type) opaqueForm {
	if t.OID >= value.FirstUserOID {
		return opaqueForm{}
	}
	return opaqueForms[t.Name]
}

// LookupFunction returns the factory for a function, or nil.
func LookupFunction(f *algebra.Function) Factory {
	switch {
	case f == source.SendForm:
		return sendForm
	case f.Template != "":
		return syntaxes[f.Template]
	}
	return Lookup(f.Signature())
}

// LookupReader returns the factory that reads strings as an opaque type, or nil.
func LookupReader(t *value.Type) Factory { return formOf(t).read }

func sendForm(site *Site) (Kernel, error) {
	appendBinary := formOf(site.Args[0]).appendBinary
	if appendBinary == nil {
		return nil, ErrDelegate
	}
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendBinary(dst, args[0].Bytes[row]), nil
	}), nil
}
