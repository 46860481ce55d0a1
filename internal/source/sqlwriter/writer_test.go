package sqlwriter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

type text string

func (t text) SQL() string           { return string(t) }
func (text) WithSQL(sql string) text { return text(sql) }

// plain is a dialect that quotes nothing, and writes every other expression than a column or a number as a call.
type plain struct {
	*Writer[text]
	minimal bool // it takes no join, HAVING or derived table
	lacks   []Feature
}

func (d *plain) CheckNode(n algebra.Node) error {
	if _, joins := n.(*algebra.Join); joins && d.minimal {
		return errors.New("is not given joins")
	}
	return nil
}

func (d *plain) Takes(f Feature) bool { return !slices.Contains(d.lacks, f) }
func (*plain) Scan(n *algebra.Scan, alias string) Block {
	return Block{From: n.Table.Name + " " + alias}
}
func (*plain) Attribute(qualifier string, c *algebra.Column) text  { return text(qualifier + c.Name) }
func (*plain) Relation(algebra.Node, algebra.ColumnSet) Block      { return Block{} }
func (d *plain) Value(e *algebra.Expr) text                        { return d.Expression(e) }
func (d *plain) Condition(e *algebra.Expr) string                  { return d.Expression(e).SQL() }
func (*plain) And(conditions []string) string                      { return strings.Join(conditions, " AND ") }
func (*plain) GroupKey(key text, _ *algebra.Column) (text, string) { return key, key.SQL() }
func (d *plain) SortKey(key algebra.SortKey) string                { return d.Bound[key.Column].SQL() }
func (d *plain) Limit(n *algebra.Limit) string                     { return " LIMIT " + d.Expression(n.Count).SQL() }

func (d *plain) Expression(e *algebra.Expr) text {
	if e.Op == algebra.ColumnRef {
		return d.Bound[e.Column]
	}
	if e.Op == algebra.Const {
		return text(fmt.Sprint(e.Value.Int))
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, d.Expression(arg).SQL())
	}
	return text(e.Func.Name + "(" + strings.Join(args, ", ") + ")")
}

func column(name string) *algebra.Column { return &algebra.Column{Name: name, Type: value.Int8} }

func scan(table string, columns ...*algebra.Column) algebra.Node {
	return &algebra.Scan{Table: &algebra.Table{Name: table}, Output: columns}
}

func call(name string, columns ...*algebra.Column) *algebra.Expr {
	e := &algebra.Expr{Op: algebra.Call, Type: value.Int8, Func: &algebra.Function{Name: name}}
	for _, c := range columns {
		e.Args = append(e.Args, c.Ref())
	}
	return e
}

func assign(c *algebra.Column, e *algebra.Expr) []algebra.Assignment {
	return []algebra.Assignment{{Column: c, Expr: e}}
}

func filter(input algebra.Node, c *algebra.Column) algebra.Node {
	return &algebra.Filter{Input: input, Conditions: []*algebra.Expr{call("ok", c)}}
}

func limit(input algebra.Node) algebra.Node {
	return &algebra.Limit{Input: input, Count: algebra.NewInt(value.Int8, 5), Offset: algebra.NewNull(value.Int8)}
}

func TestPlansBecomeClauses(t *testing.T) {
	k, v, r, n := column("k"), column("v"), column("r"), column("n")
	a, b := scan("a", k, v), scan("b", r)
	grouped := &algebra.Group{Input: filter(a, v), Keys: assign(column("key"), k.Ref()), Aggregates: assign(n, call("sum", v))}
	computed := &algebra.Project{Input: b, Assignments: assign(n, call("f", r))}
	join := func(kind algebra.JoinKind, right algebra.Node) algebra.Node {
		return &algebra.Join{Kind: kind, Left: a, Right: right, Conditions: []*algebra.Expr{call("eq", k, r)}}
	}
	shared := &algebra.Definition{Name: "shared"}
	replay := &algebra.Replay{Definition: shared, Output: []*algebra.Column{n}, From: []*algebra.Column{v}}
	ranking := algebra.NewRanking(&algebra.Function{Name: "rank", Result: value.Int8})
	const noJoins, noDerivedTables = "is not given joins", "is not given a subquery in FROM"

	for name, c := range map[string]struct {
		plan   algebra.Node
		output *algebra.Column
		want   string
		// refusal is the minimal dialect's.
		refusal string
	}{
		"clauses in order": {limit(&algebra.Sort{Input: grouped, Keys: []algebra.SortKey{{Column: n}}}), n,
			"SELECT sum(t1.v) FROM a t1 WHERE ok(t1.v) GROUP BY t1.k ORDER BY sum(t1.v) LIMIT 5", ""},
		"filter of groups": {filter(grouped, n), n,
			"SELECT sum(t1.v) FROM a t1 WHERE ok(t1.v) GROUP BY t1.k HAVING ok(sum(t1.v))", noDerivedTables},
		"filter after a limit": {filter(limit(a), v), v,
			"SELECT t2.c1 FROM (SELECT t1.v FROM a t1 LIMIT 5) t2(c1) WHERE ok(t2.c1)", noDerivedTables},
		"left join filters in ON": {join(algebra.LeftJoin, filter(b, r)), r,
			"SELECT t2.r FROM a t1 LEFT JOIN b t2 ON eq(t1.k, t2.r) AND ok(t2.r)", noJoins},
		"full join filters first": {join(algebra.FullJoin, filter(b, r)), r,
			"SELECT t3.c1 FROM a t1 FULL JOIN (SELECT t2.r FROM b t2 WHERE ok(t2.r)) t3(c1) ON eq(t1.k, t3.c1)", noJoins},
		"inner join computes last": {join(algebra.InnerJoin, computed), n,
			"SELECT f(t2.r) FROM a t1 JOIN b t2 ON eq(t1.k, t2.r)", noJoins},
		"padded side computes first": {join(algebra.LeftJoin, computed), n,
			"SELECT t3.c2 FROM a t1 LEFT JOIN (SELECT t2.r, f(t2.r) FROM b t2) t3(c1, c2) ON eq(t1.k, t3.c1)", noJoins},
		"anti join": {join(algebra.AntiJoin, b), k,
			"SELECT t1.k FROM a t1 WHERE NOT EXISTS (SELECT FROM b t2 WHERE eq(t1.k, t2.r))", noJoins},
		"shared rows": {&algebra.Let{Definition: shared, Plan: a, Input: replay}, n,
			"WITH wt2 AS MATERIALIZED (SELECT t1.v FROM a t1) SELECT t3.c1 FROM wt2 t3(c1)", ""},
		"window": {&algebra.Window{Input: a, Partition: []*algebra.Column{k}, Order: []algebra.SortKey{{Column: v}}, Functions: assign(n, ranking)}, n,
			"SELECT (rank() OVER (PARTITION BY t1.k ORDER BY t1.v RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) FROM a t1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for minimal, want := range map[bool]string{false: c.want, true: cmp.Or(c.refusal, c.want)} {
				d := &plain{minimal: minimal}
				if minimal {
					d.lacks = []Feature{Having, DerivedTables}
				}
				d.Writer = New[text](d)
				d.Qualify = true
				block := d.Node(c.plan, algebra.SetOf(c.output))
				got := d.Statement(block, d.Bound[c.output].SQL())
				if d.Refusal != nil {
					got = d.Refusal.Error()
				}
				if got != want {
					t.Errorf("minimal: %t\ngot  %s\nwant %s", minimal, got, want)
				}
			}
		})
	}
}

func TestJoinWithoutPostgresShorthands(t *testing.T) {
	k, r := column("k"), column("r")
	plan := &algebra.Join{Kind: algebra.SemiJoin, Left: limit(scan("a", k)), Right: scan("b", r), Conditions: []*algebra.Expr{call("eq", k, r)}}
	d := &plain{lacks: []Feature{ColumnLists, EmptyLists}}
	d.Writer = New[text](d)
	d.Qualify = true
	want := "SELECT 1 FROM (SELECT t1.k AS c1 FROM a t1 LIMIT 5) t2 WHERE EXISTS (SELECT 1 FROM b t3 WHERE eq(t2.c1, t3.r))"
	if got := d.Statement(d.Node(plan, nil)); got != want || d.Refusal != nil {
		t.Errorf("got  %s, %v\nwant %s", got, d.Refusal, want)
	}
}
