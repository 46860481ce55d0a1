// Package bind turns SQL text into typed statements: a logical plan for a query, and a plain struct for anything else.
// It is the only package that walks the parser's tree.
//
// Names, types and collations are resolved by the rules in PostgreSQL's manual, over PostgreSQL's own table of built-in
// objects, and clauses are checked in PostgreSQL's order. So a query gets PostgreSQL's result types, and a wrong one gets
// the same error at the same position.
package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Env is what a query's meaning depends on, besides its text.
type Env struct {
	Catalog  *catalog.Catalog
	Path     catalog.Path
	Settings *value.Settings // for reading literals
	// Params holds the parameter types that the client declared, with nil for those to infer.
	Params []*value.Type
	Charge Charge
}

// Bound is a query with everything resolved.
type Bound struct {
	*algebra.Query
	Params  []*value.Type
	Explain *Explain            // nil unless the query is to be explained
	Write   *Write              // nil if the rows are for the client
	Copy    *Transfer           // nil unless the statement is a COPY
	Key     []int               // for a Filling, the positions of the columns that its rows are sorted by
	Columns []definition.Column // for a Filling, its columns as they are to be stored
	Stored  []*algebra.Table    // the materialized views that it names
	Sources []string            // the sources whose functions, operators or types it names with a schema
	Stores  bool                // its rows go to a temporary table or a materialized view
	// Definitions names the sources' own functions, types and collations that it relies on, and that no table's check covers.
	Definitions []string
	// ReadsCatalog says that the query reads system catalogs, which should show the sources' latest changes.
	ReadsCatalog bool
}

// Query binds a SELECT, a VALUES, the EXPLAIN of one, a COPY, or a statement that puts rows in a temporary table.
func (s *Statement) Query(env Env) (bound *Bound, err error) {
	defer catch(&err)
	b := newBinder(env)
	b.lists, b.quoting = s.lists, s.quoting()
	b.params.types = append(b.params.types, env.Params...)
	for _, name := range s.paramTypes[min(len(s.paramTypes), len(env.Params)):] {
		t, _ := b.typeName(name.GetTypeName())
		b.params.types = append(b.params.types, t)
	}
	bound = new(Bound)
	tree := s.tree
	if explain := tree.GetExplainStmt(); explain != nil {
		bound.Explain, tree = explainOptions(explain), explain.Query
	}
	switch {
	case s.filling != nil:
		bound.Query, bound.Key = b.fill(s.filling)
		bound.Columns = b.viewColumns(bound.Query, columnNames(s.filling.View))
	case isWrite(s.tree):
		bound.Query, bound.Write = b.write(tree)
	case tree.GetCopyStmt() != nil:
		bound.Query, bound.Copy = b.copy(tree.GetCopyStmt())
	default:
		bound.Query = b.query(tree, nil)
	}
	bound.Params, bound.ReadsCatalog, bound.Stored = b.params.finish(), b.readsCatalog, b.stored
	bound.Sources, bound.Stores = b.sources, s.filling != nil || bound.Write != nil
	bound.Definitions = b.reliedOn(bound.Query)
	return bound, nil
}

// binder is the state of binding one statement. Its methods fail by panicking with a failure, which keeps the hundreds of
// recursive calls free of error plumbing.
type binder struct {
	Env
	lists         longLists           // of the text that is being bound
	quoting       *quoting            // likewise
	caseless      caselessColumns     // of that text's tables
	spellings     map[*pg.Node]string // of the columns that names have found in another case
	copiedParts   int                 // see countCopies
	relationCount int                 // see countRelation
	params        params
	views         views
	readsCatalog  bool
	stored        []*algebra.Table
	sources       []string
	definitions   []string
	ignoresCase   bool // a table has been named in another case, so the statement is not one that PostgreSQL would take
	setsConfig    bool
	subqueryNames map[*pg.SubLink]string           // of the columns of scalar subqueries
	arrays        map[*algebra.Query]*algebra.Expr // ARRAY(query), so that one written twice is one expression
	padded        []*paddedInput
	constructs    map[string]*algebra.Function // made up for special syntax
	// withReads has the outer columns that WITH queries read, and callStart how many of them came before the current call. They count
	// for an aggregate's level even if nothing reads the query, which is then left out of the plan.
	withReads []*algebra.Expr
	callStart int
	levels    map[*algebra.Column]*level // which query's FROM each column belongs to
}

func newBinder(env Env) *binder {
	return &binder{
		Env: env, levels: map[*algebra.Column]*level{}, subqueryNames: map[*pg.SubLink]string{},
		arrays: map[*algebra.Query]*algebra.Expr{}, constructs: map[string]*algebra.Function{},
		quoting: new(quoting), caseless: caselessColumns{}, spellings: map[*pg.Node]string{},
	}
}

type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

// failAt fails with an error that points at a place in the statement.
func failAt(location int32, code pgerr.Code, format string, args ...any) {
	fail(pgerr.New(code, format, args...).At(location))
}

func unsupported(location int32, format string, args ...any) {
	fail(pgerr.Unsupported(format, args...).At(location))
}

// check fails with err, if there is one, pointing at location.
func check(err error, location int32) {
	if err != nil {
		fail(pgerr.From(err).At(location))
	}
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

// names returns the strings in a list of the parser's String nodes.
func names(nodes []*pg.Node) []string {
	return lists.Map(nodes, func(node *pg.Node) string { return node.GetString_().GetSval() })
}

// splitName returns the last two parts of a possibly qualified name.
func splitName(nodes []*pg.Node) (schema, name string) {
	parts := names(nodes)
	if len(parts) > 1 {
		schema = parts[len(parts)-2]
	}
	return schema, parts[len(parts)-1]
}
