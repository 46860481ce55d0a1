package plan_test

import (
	"context"
	"errors"
	"testing"

	"pgsmj/catalog"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/compile/plan"
	"pgsmj/internal/dev/longsql"
)

var generatedTables = longsql.Tables{A: "crm.customers", B: "billing.invoices"}

// compile parses, binds and plans a statement.
func compile(ctx context.Context, t *testing.T, current *catalog.Catalog, sql string, charge func(int64) error) error {
	c := parseCase(t, "# \n")
	c.connect(ctx, current)
	c.options.Charge = charge
	statements, err := bind.ParseCharged(sql, charge)
	if err != nil {
		return err
	}
	bound, err := statements[0].Query(bind.Env{Catalog: current, Settings: c.options.Env.Settings, Charge: charge})
	if err != nil {
		return err
	}
	_, err = plan.New(bound.Query, c.options)
	return err
}

// Some plans carry each step's column through all the later steps, and so may grow with the square of the statement. None grows faster.
func TestMemoryGrowsWithTheStatement(t *testing.T) {
	current := newCatalog(t)
	for _, shape := range longsql.Shapes {
		var used [2]int64
		for i := range used {
			charge := func(bytes int64) error {
				used[i] += bytes
				return nil
			}
			if err := compile(t.Context(), t, current, shape.Write(generatedTables, 30<<i), charge); err != nil {
				t.Fatalf("%s: %v", shape.Name, err)
			}
		}
		if used[1] <= used[0] || used[1] > 4*used[0] {
			t.Errorf("%s: 30 take %d bytes, and 60 take %d", shape.Name, used[0], used[1])
		}
	}
}

func TestEveryPhaseStops(t *testing.T) {
	current, errStopped := newCatalog(t), errors.New("stopped")
	sql := longsql.Shapes[0].Write(generatedTables, 8)
	for allowed := 0; ; allowed++ {
		calls := 0
		err := compile(t.Context(), t, current, sql, func(int64) error {
			calls++
			if calls > allowed {
				return errStopped
			}
			return nil
		})
		if calls <= allowed {
			break
		}
		if !errors.Is(err, errStopped) || calls > allowed+2 { // The planner gives back what it took.
			t.Fatalf("stopped at charge %d, it made %d and gave %v", allowed+1, calls, err)
		}
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errStopped)
	if err := compile(ctx, t, current, sql, nil); !errors.Is(err, errStopped) {
		t.Errorf("a canceled statement gave %v", err)
	}
}
