package integration

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/sink"
	"pgsmj/internal/source"
)

// planets is a source that speaks no SQL. It has one table, of a number and a name.
type planets struct{ source.ScanFunc }

func (*planets) Name() string { return "sky" }

func (*planets) Describe(_ context.Context, _ *catalog.Registry, last *catalog.Description) (*catalog.Description, error) {
	if last != nil {
		return last, nil
	}
	table := &algebra.Table{Source: "sky", RemoteSchema: "public", Name: "planets", Rows: 3, Attributes: []*algebra.Attribute{
		{Name: "id", Number: 1, Type: value.Int4, Typmod: value.NoTypmod},
		{Name: "name", Number: 2, Type: value.Text, Typmod: value.NoTypmod},
	}}
	return &catalog.Description{Schemas: []string{"public"}, Tables: []*algebra.Table{table}}, nil
}

func scanPlanets(_ context.Context, query *source.Query, emit func(*value.Batch) error) error {
	b := value.NewBatch(algebra.Types(query.Columns))
	for i, name := range []string{"Mercury", "venus", "Earth"} {
		row, values := b.Extend(), []value.Datum{{Int: int64(i + 1)}, {Bytes: []byte(name)}}
		for column, a := range query.Attributes() {
			b.Columns[column].Set(row, values[a.Number-1])
		}
	}
	b.Trim()
	return emit(b)
}

func TestSourceThatSpeaksNoSQL(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "LOCALE 'en_US.UTF-8'", "CREATE TABLE visits AS SELECT n % 3 + 1 AS id FROM generate_series(1, 10) n", "", "")
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) {
		open := func(source.Options) (source.Source, error) { return &planets{scanPlanets}, nil }
		c.Sources = append(c.Sources, engine.Source{Name: "sky", Open: open})
	})
	const joined = "SELECT name, count(*) FROM sky.planets JOIN a.visits USING (id) WHERE name > 'f' GROUP BY 1 ORDER BY 1"
	conn := p.connect(t)
	expectRows(t, conn, joined, "Mercury 3, venus 4")
	expectRows(t, conn, spillingMerge+"BEGIN ISOLATION LEVEL REPEATABLE READ;"+joined+";"+joined+"; COMMIT", "Mercury 3, venus 4, Mercury 3, venus 4")
	expectRows(t, conn, "SELECT column_name FROM information_schema.columns WHERE table_schema = 'sky' ORDER BY 1", "id, name")

	t.Run("with no connection", func(t *testing.T) {
		statements, err := bind.Parse(joined)
		if err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		var got string
		_, err = p.engine.NewClient("ann").Run(t.Context(), statements[0], p.engine.NewOptions("ann"), sink.Func(func(b *value.Batch) error {
			mu.Lock()
			defer mu.Unlock()
			for row := range b.Rows {
				got += fmt.Sprintf("%s %d;", b.Columns[0].Bytes[row], b.Columns[1].Ints[row])
			}
			return nil
		}))
		if err != nil || got != "Mercury 3;venus 4;" {
			t.Errorf("got %q and %v", got, err)
		}
	})
	p.checkNothingLeft(t)
}
