package monitor

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"pgsmj/internal/engine"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("pgsmj_"+name, help, labels, nil)
}

var (
	sessions     = describe("sessions", "Sessions, by state.", "state")
	queries      = describe("queries", "Queries that are running or waiting, by phase.", "phase")
	sourceUp     = describe("source_up", "Whether a source answered when it was last tried.", "source")
	rowsRead     = describe("source_rows_total", "Rows read from a source.", "source")
	memoryUsed   = describe("memory_reserved_bytes", "The part of the budget that is reserved.")
	memoryLimit  = describe("memory_budget_bytes", "The memory budget.")
	spillUsed    = describe("spill_bytes", "What the spill folder holds.")
	spillWritten = describe("spill_written_bytes_total", "What has been spilled, before compression.")
)

// statusCollector reads the engine's status at each scrape, once there is an engine.
type statusCollector struct {
	engine *atomic.Pointer[engine.Engine]
}

func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	e := c.engine.Load()
	if e == nil {
		return
	}
	gauge := func(d *prometheus.Desc, n int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n), labels...)
	}
	s := e.Status()
	for _, state := range []engine.State{engine.Active, engine.Idle, engine.IdleInTransaction, engine.IdleInFailure} {
		gauge(sessions, int64(s.Sessions[state]), string(state))
	}
	for _, phase := range engine.Phases {
		gauge(queries, int64(s.Queries[phase]), string(phase))
	}
	for _, source := range s.Sources {
		gauge(sourceUp, map[bool]int64{true: 1}[source.Err == nil], source.Source)
	}
	for source, rows := range s.RowsRead {
		out <- prometheus.MustNewConstMetric(rowsRead, prometheus.CounterValue, float64(rows), source)
	}
	gauge(memoryUsed, s.Memory)
	gauge(memoryLimit, s.MemoryLimit)
	gauge(spillUsed, s.Spill)
	out <- prometheus.MustNewConstMetric(spillWritten, prometheus.CounterValue, float64(s.SpillWritten))
}
