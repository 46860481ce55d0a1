// Package monitor serves Prometheus metrics, and health and readiness checks, over HTTP.
package monitor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"

	"pgsmj/catalog"
	"pgsmj/internal/engine"
)

// Monitor is an http.Handler, and a wire.Observer.
type Monitor struct {
	*http.ServeMux
	engine   atomic.Pointer[engine.Engine]
	draining atomic.Bool
	probing  singleflight.Group

	logins, statements *prometheus.CounterVec
	durations          prometheus.Histogram
}

// New returns a monitor that is healthy, and not yet ready.
func New(version string) *Monitor {
	m := &Monitor{
		ServeMux: http.NewServeMux(),
		logins: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "pgsmj_logins_total", Help: "Logins, by SQLSTATE; 00000 is success.",
		}, []string{"sqlstate"}),
		statements: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "pgsmj_statements_total", Help: "Statements, by the class of their SQLSTATE; 00 is success.",
		}, []string{"class"}),
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "pgsmj_statement_duration_seconds", Help: "How long statements took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
		}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "pgsmj_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.logins, m.statements, m.durations, build, statusCollector{&m.engine},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	m.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	m.HandleFunc("GET /readyz", m.serveReadiness)
	return m
}

// Serving notes that clients are being accepted.
func (m *Monitor) Serving(e *engine.Engine) { m.engine.Store(e) }

// Draining notes that they no longer are.
func (m *Monitor) Draining() { m.draining.Store(true) }

// Login implements wire.Observer.
func (m *Monitor) Login(sqlstate string) { m.logins.WithLabelValues(sqlstate).Inc() }

// Statement implements wire.Observer.
func (m *Monitor) Statement(sqlstate string, took time.Duration) {
	m.statements.WithLabelValues(sqlstate[:min(2, len(sqlstate))]).Inc()
	m.durations.Observe(took.Seconds())
}

// serveReadiness fails only if no source is up. One that is down is down for every replica, and the others are still of use.
// It goes by what is known, and has the sources asked meanwhile, so that one which is silent does not make the check time out.
func (m *Monitor) serveReadiness(w http.ResponseWriter, r *http.Request) {
	e := m.engine.Load()
	switch {
	case m.draining.Load():
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	case e == nil:
		http.Error(w, "starting", http.StatusServiceUnavailable)
		return
	}
	select {
	case <-m.probing.DoChan("", func() (any, error) { return e.Probe(context.WithoutCancel(r.Context())), nil }):
	case <-time.After(probePatience):
	}
	sources := e.Status().Sources
	var report strings.Builder
	for _, s := range sources {
		fmt.Fprintf(&report, "source %s: %s\n", s.Source, map[bool]string{true: "up", false: "down"}[s.Err == nil])
	}
	if len(sources) > 0 && !slices.ContainsFunc(sources, func(s catalog.Health) bool { return s.Err == nil }) {
		http.Error(w, report.String()+"no source is up", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, report.String()+"ready")
}

// probePatience is within the second that Kubernetes gives a check by default.
const probePatience = 500 * time.Millisecond
