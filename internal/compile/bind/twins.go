package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgsmj/internal/base/algebra"
)

// twinSubqueries recognizes the subqueries of GROUP BY where the statement repeats them. Each mention is bound to a plan
// of its own, but within one query the same parse tree has the same meaning.
type twinSubqueries struct {
	statement *pg.SelectStmt
	links     map[int32]*pg.SubLink // the statement's, by location, with their locations erased
	grouped   []*algebra.Expr
}

// admit records a key's subqueries, and returns the key as resolve will.
func (t *twinSubqueries) admit(key *algebra.Expr) *algebra.Expr {
	key.Walk(func(e *algebra.Expr) {
		if e.Plan != nil {
			t.grouped = append(t.grouped, e)
		}
	})
	return t.resolve(key)
}

// resolve returns e with each subquery that has a twin in a key replaced by the first such.
func (t *twinSubqueries) resolve(e *algebra.Expr) *algebra.Expr {
	if len(t.grouped) == 0 {
		return e
	}
	return e.Replace(func(e *algebra.Expr) *algebra.Expr {
		for _, twin := range t.grouped {
			if e.Plan != nil && e.Op == twin.Op && t.link(e) != nil && proto.Equal(t.link(e), t.link(twin)) {
				return twin
			}
		}
		return nil
	})
}

func (t *twinSubqueries) link(e *algebra.Expr) *pg.SubLink {
	if t.links == nil {
		t.links = map[int32]*pg.SubLink{}
		eachMessage(proto.Clone(t.statement), func(m protoreflect.Message) {
			if link, is := m.Interface().(*pg.SubLink); is {
				t.links[link.Location] = link
			}
			if location := m.Descriptor().Fields().ByName("location"); location != nil {
				m.Clear(location)
			}
		})
	}
	return t.links[e.Location]
}

func eachMessage(tree proto.Message, visit func(protoreflect.Message)) {
	check(protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if m, is := path.Index(-1).Value.Interface().(protoreflect.Message); is {
			visit(m)
		}
		return nil
	}), algebra.Nowhere)
}
