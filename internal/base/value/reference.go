package value

import (
	"bytes"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

// References: OIDs of objects in pgsmj's own catalog, whose text is the object's name.
var (
	RegProc      = reference(24, "regproc")
	RegProcedure = reference(2202, "regprocedure")
	RegOperator  = reference(2204, "regoperator")
	RegClass     = reference(2205, "regclass")
	RegType      = reference(2206, "regtype")
	RegNamespace = reference(4089, "regnamespace")
	RegRole      = reference(4096, "regrole")
	RegCollation = reference(4191, "regcollation")
)

// NodeTree is the type of the catalogs' stored expressions. pgsmj's are SQL text.
var NodeTree = builtin(194, "pg_node_tree", "pg_node_tree", BytesLayout, textCodec{})

func reference(oid OID, name string) *Type {
	return builtin(oid, name, name, IntLayout, referenceCodec{})
}

// Objects translates between the names and the OIDs of the objects that a kind of reference stands for.
type Objects interface {
	Find(kind *Type, name string) (OID, error)
	// Name returns "" if there is no such object.
	Name(kind *Type, oid OID) string
}

// IsOID reports whether t is oid or a reference.
func (t *Type) IsOID() bool {
	_, is := t.Codec.(referenceCodec)
	return is || t == ObjectID
}

type referenceCodec struct{ oidCodec }

func (c referenceCodec) ParseText(v *Vector, row int, text []byte, s *Settings) error {
	switch {
	case string(text) == "-":
		v.Ints[row] = 0
		return nil
	case len(text) > 0 && len(bytes.TrimLeft(text, "0123456789")) == 0:
		return c.oidCodec.ParseText(v, row, text, s)
	case s.Objects == nil:
		return pgerr.Unsupported("a value of type %s here", v.Type)
	}
	oid, err := s.Objects.Find(v.Type, string(text))
	v.Ints[row] = int64(oid)
	return err
}

func (referenceCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	oid := v.Ints[row]
	if oid == 0 {
		return append(dst, '-')
	}
	if s.Objects != nil {
		if name := s.Objects.Name(v.Type, OID(oid)); name != "" {
			return append(dst, name...)
		}
	}
	return strconv.AppendInt(dst, oid, 10)
}
