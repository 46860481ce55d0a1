package system

import (
	"context"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Call is a call of one of the functions that describe the catalog. A function has all its forms under one name, and tells
// them apart by the arguments' types.
type Call struct {
	*View
	Ctx   context.Context
	Types []*value.Type
	Args  []value.Datum // none is NULL if the function is strict
}

// Function computes one value.
type Function func(*Call) (value.Datum, error)

// Generator computes a set of rows.
type Generator func(c *Call, yield func(fields ...value.Datum) error) error

// Functions and Generators are those that this package implements, by name.
var (
	Functions  = map[string]Function{}
	Generators = map[string]Generator{}
)

func define(f Function, names ...string) {
	for _, name := range names {
		Functions[name] = f
	}
}

var null = value.Datum{Null: true}

func text(s string) value.Datum { return value.Datum{Bytes: []byte(s)} }

func textOrNull(s string) value.Datum { return value.Datum{Bytes: []byte(s), Null: s == ""} }

func truth(b bool) value.Datum { return value.Datum{Int: value.Truth(b)} }

func number[T int | int32 | int64 | value.OID](n T) value.Datum { return value.Datum{Int: int64(n)} }

// constant returns a function whose answer is always the same here.
func constant(d value.Datum) Function { return func(*Call) (value.Datum, error) { return d, nil } }

func (c *Call) oid(i int) value.OID { return value.OID(c.Args[i].Int) }

func (c *Call) text(i int) string { return string(c.Args[i].Bytes) }

// flag returns an optional argument that is true, or a number other than 0.
func (c *Call) flag(i int) bool { return i < len(c.Args) && c.Args[i].Int != 0 }

// class returns the relation that an argument names, which must exist, or has the OID of, which may not.
func (c *Call) class(i int) (*class, error) {
	if c.Types[i] == value.Text {
		return c.classNamed(c.text(i), c.detailed())
	}
	found := findClass(c.detailed(), c.oid(i))
	return found, c.listingError()
}

// about returns a function of the object whose OID is its first argument. It is NULL if there is none.
func about[T any](of kind[T], describe func(*Call, *T) value.Datum) Function {
	return func(c *Call) (value.Datum, error) {
		if found := find(c.View, of, c.oid(0)); found != nil {
			return describe(c, found), c.listingError()
		}
		return null, c.listingError()
	}
}

func aboutFunction(describe func(*Call, *algebra.Function) string) Function {
	return about(functions, func(c *Call, f *algebra.Function) value.Datum { return text(describe(c, f)) })
}
