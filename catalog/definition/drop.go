package definition

import (
	"fmt"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// Kind is a kind of object, as messages call it.
type Kind string

const (
	SchemaKind       Kind = "schema"
	ViewKind         Kind = "view"
	MaterializedKind Kind = "materialized view"
	ImportKind       Kind = "foreign table"
	ServerKind       Kind = "server"
	mappingKind      Kind = "user mapping"
)

// maxListed is how many dependents a message names, as in PostgreSQL.
const maxListed = 100

// Object identifies a definition. A schema or a server has only a Name. A mapping has its server for a Schema.
type Object struct {
	Kind Kind
	Key
}

// Object identifies the relation.
func (r *Relation) Object() Object {
	switch {
	case r.Stored != nil:
		return Object{MaterializedKind, r.Key}
	case r.View != nil:
		return Object{ViewKind, r.Key}
	}
	return Object{ImportKind, r.Key}
}

func (o Object) String() string {
	switch {
	case o.Kind == mappingKind:
		return fmt.Sprintf("user mapping for %s on server %s", o.Name, o.Schema)
	case o.Kind == SchemaKind || o.Kind == ServerKind:
		return fmt.Sprintf("%s %s", o.Kind, o.Name)
	case o.Schema == "public":
		return fmt.Sprintf("%s %s", o.Kind, algebra.QuoteName(o.Name))
	}
	return fmt.Sprintf("%s %s.%s", o.Kind, algebra.QuoteName(o.Schema), algebra.QuoteName(o.Name))
}

// dependents returns what directly depends on each object.
func (s *Set) dependents() map[Object][]Object {
	all := map[Object][]Object{}
	add := func(dependent Object, kind Kind, key Key) {
		all[Object{kind, key}] = append(all[Object{kind, key}], dependent)
	}
	for _, server := range s.Servers {
		for _, m := range server.Mappings {
			add(Object{mappingKind, Key{server.Name, m.userName()}}, ServerKind, Key{Name: server.Name})
		}
	}
	for _, r := range s.SortedRelations() {
		add(r.Object(), SchemaKind, Key{Name: r.Schema})
		if r.Import != nil {
			add(r.Object(), ServerKind, Key{Name: r.Import.Server})
			continue
		}
		for _, input := range r.View.Inputs {
			if read := s.Relations[input.Key]; read != nil {
				add(r.Object(), read.Object().Kind, input.Key)
			}
		}
	}
	return all
}

// Drop removes some objects. If others depend on them it fails, or, if told to cascade, removes those too.
func (e *Editor) Drop(objects []Object, ifExists, cascade bool) error {
	dependents, dropped := e.dependents(), map[Object]bool{}
	var named []Object
	for _, o := range objects {
		missing := e.checkExists(o)
		if missing == nil {
			dropped[o] = true
			named = append(named, o)
			continue
		}
		if err := e.Refuse(missing, ifExists && missing.Code != pgerr.WrongObjectType); err != nil {
			return err
		}
	}
	var reasons, cascades []string
	var follow func(Object)
	follow = func(o Object) {
		for _, dependent := range dependents[o] {
			if !dropped[dependent] {
				dropped[dependent] = true
				reasons = append(reasons, fmt.Sprintf("%s depends on %s", dependent, o))
				cascades = append(cascades, fmt.Sprint("drop cascades to ", dependent))
				follow(dependent)
			}
		}
	}
	for _, o := range named {
		follow(o)
	}
	switch {
	case len(reasons) == 0:
	case !cascade:
		return stillNeeded(named, reasons)
	case len(cascades) == 1:
		e.Notify("%s", cascades[0])
	default:
		e.notices = append(e.notices, pgerr.New(pgerr.SuccessfulCompletion, "drop cascades to %d other objects", len(cascades)).
			WithDetail("%s", listed(cascades)))
	}
	for o := range dropped {
		switch o.Kind {
		case SchemaKind:
			delete(e.Schemas, o.Name)
			delete(e.Creators, o.Name)
		case ServerKind:
			delete(e.Servers, o.Name)
		case ViewKind, MaterializedKind, ImportKind:
			delete(e.Relations, o.Key)
		}
	}
	return nil
}

func (s *Set) checkExists(o Object) *pgerr.Error {
	switch r := s.Relations[o.Key]; {
	case o.Kind == SchemaKind:
		// A view can outlast the source whose schema it was made in, and then keeps that schema in being.
		for key := range s.Relations {
			if key.Schema == o.Name {
				return nil
			}
		}
		if !s.HasSchema(o.Name) {
			return NoSchema(o.Name)
		}
	case o.Kind == ServerKind:
		if s.Servers[o.Name] == nil {
			return NoServer(o.Name)
		}
	case r == nil:
		return o.Kind.Missing(o.Name)
	case r.Object() != o:
		return NotA(o.Kind, o.Name).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(string(r.Object().Kind)), r.Object().Kind)
	}
	return nil
}

// Missing is the error for a relation that is not there to be dropped.
func (k Kind) Missing(name string) *pgerr.Error {
	if k == ImportKind {
		return pgerr.New(pgerr.UndefinedObject, `%s "%s" does not exist`, k, name)
	}
	return pgerr.New(pgerr.UndefinedTable, `%s "%s" does not exist`, k, name)
}

func stillNeeded(named []Object, reasons []string) error {
	err := pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop desired object(s) because other objects depend on them")
	if len(named) == 1 {
		err = pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", named[0])
	}
	return err.WithDetail("%s", listed(reasons)).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

func listed(lines []string) string {
	if more := len(lines) - maxListed; more > 0 {
		lines = append(lines[:maxListed:maxListed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
