package algebra

import (
	"testing"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func TestDistinguishesEqualValues(t *testing.T) {
	caseless := &collate.Collation{Spec: collate.Spec{Nondeterministic: true}}
	column := func(t *value.Type, typmod int32, collation *collate.Collation) *Expr {
		return (&Column{Type: t, Typmod: typmod, Collation: collation}).Ref()
	}
	call := func(name string, collation *collate.Collation, args ...*Expr) *Expr {
		e := NewCall(&Function{Name: name, Result: value.Bool}, args...)
		e.InputCollation = collation
		return e
	}
	const hundredths = 10<<16 | 2 + 4 // numeric(10,2)
	number, name := column(value.Numeric, value.NoTypmod, nil), column(value.Text, value.NoTypmod, caseless)
	for label, c := range map[string]struct {
		e    *Expr
		want bool
	}{
		"comparison":               {call("<", nil, number, number), false},
		"null test":                {NewPredicate(Not, NewPredicate(IsNull, name)), false},
		"function":                 {call("scale", nil, number), true},
		"function in a comparison": {call("=", nil, call("scale", nil, number), number), true},
		"fixed scale":              {call("scale", nil, column(value.Numeric, hundredths, nil)), false},
		"integer":                  {call("abs", nil, column(value.Int4, value.NoTypmod, nil)), false},
		"plain text":               {call("ascii", collate.C, column(value.Text, value.NoTypmod, collate.C)), false},
		"own collation":            {call("=", caseless, name, name), false},
		"another collation":        {call("=", collate.C, name, name), true},
	} {
		if got := c.e.DistinguishesEqualValues(); got != c.want {
			t.Errorf("%s: got %t, want %t", label, got, c.want)
		}
	}
}
