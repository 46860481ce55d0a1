package recursion

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A row is a node's number and its name.
var types = []*value.Type{value.Int4, value.Text}

func rowsOf(nodes []int) (rows []exectest.Row) {
	for _, node := range nodes {
		rows = append(rows, exectest.Row{exectest.Int(node), exectest.Text(fmt.Sprint("node ", node))})
	}
	return rows
}

// graph lists each node's successors.
type graph [][]int

// step is the operator that follows the edges from the working table's nodes.
type step struct {
	graph   graph
	working *algebra.Definition
	err     error
}

func (op *step) Open(s *exec.Scope) ([]exec.Stream, error) {
	var next []int
	replay := &exec.Replay{Definition: op.working, Stored: &types, Columns: []int{0}}
	err := s.Run(replay, func(*exec.Scope) {}, func(b *value.Batch) error {
		for _, node := range b.Columns[0].Ints {
			next = append(next, op.graph[node]...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.Open(&exectest.Input{Types: types, Streams: exectest.Deal(rowsOf(next), 1), Err: op.err})
}

func (g graph) walk(start []int, distinct bool) *Recursion {
	working := new(algebra.Definition)
	return &Recursion{
		Anchor: &exectest.Input{Types: types, Streams: exectest.Deal(rowsOf(start), 1)}, Step: &step{graph: g, working: working},
		Working: working, Types: types, Distinct: distinct, Key: value.Key{{Column: 0}, {Column: 1}},
	}
}

func (g graph) naiveWalk(queue []int, distinct bool) (visited []int) {
	seen := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !distinct || !seen[node] {
			seen[node] = true
			visited = append(visited, node)
			queue = append(queue, g[node]...)
		}
	}
	return visited
}

// randomGraph has no cycles unless they are asked for.
func randomGraph(nodes int, cycles bool) graph {
	g, random := make(graph, nodes), rand.New(rand.NewPCG(uint64(nodes), 0))
	for from := range g {
		for range 3 {
			if to := random.IntN(nodes); cycles || to > from {
				g[from] = append(g[from], to)
			}
		}
	}
	return g
}

func TestAgainstNaiveWalk(t *testing.T) {
	for name, c := range map[string]struct {
		setup            exectest.Setup
		nodes            int
		distinct, spills bool
	}{
		"all":                     {nodes: 200},
		"all, spilled":            {setup: exectest.Spilling, nodes: 200, spills: true},
		"distinct":                {nodes: 3000, distinct: true},
		"distinct, spilled":       {setup: exectest.Spilling, nodes: 200, distinct: true, spills: true},
		"history outgrows memory": {setup: exectest.Setup{Budget: 64 * memory.KB}, nodes: 5000, distinct: true, spills: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, start, rig := randomGraph(c.nodes, c.distinct), []int{0, 1, 2, 0}, exectest.NewRig(t, c.setup)
			got, err := rig.Run(g.walk(start, c.distinct))
			if err != nil || rig.Spilled() != c.spills {
				t.Fatalf("spilled: %t; error: %v", rig.Spilled(), err)
			}
			exectest.CheckSameRows(t, got[0], rowsOf(g.naiveWalk(start, c.distinct)))
		})
	}
}

func TestLimitEndsAnEndlessRecursion(t *testing.T) {
	got, err := exectest.NewRig(t, exectest.Setup{}).Run(&exec.Limit{
		Input: graph{{1}, {0}}.walk([]int{0}, false), Types: types,
		Offset: algebra.NewNull(value.Int8), Count: algebra.NewInt(value.Int8, 5),
	})
	if err != nil {
		t.Fatal(err)
	}
	exectest.CheckSameRows(t, got[0], rowsOf([]int{0, 1, 0, 1, 0}))
}

func TestFailedStepFailsTheRecursion(t *testing.T) {
	failure := errors.New("interrupted")
	for _, setup := range []exectest.Setup{{}, exectest.Spilling} {
		op := graph{{1}, {0}}.walk([]int{0}, true)
		op.Step.(*step).err = failure
		if _, err := exectest.NewRig(t, setup).Run(op); !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
	}
}
