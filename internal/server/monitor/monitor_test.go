package monitor

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/engine"
)

func expect(t *testing.T, m *Monitor, path string, status int, lines ...string) {
	t.Helper()
	response := httptest.NewRecorder()
	m.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	if response.Code != status {
		t.Errorf("%s: got status %d, want %d", path, response.Code, status)
	}
	for _, line := range lines {
		if !strings.Contains("\n"+response.Body.String(), "\n"+line+"\n") {
			t.Errorf("%s lacks the line %q:\n%s", path, line, response.Body)
		}
	}
}

func newEngine(t *testing.T) *engine.Engine {
	t.Helper()
	e, err := engine.New(t.Context(), engine.Config{Memory: 64 * memory.MB, SpillDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

func TestReadyOnlyWhileServing(t *testing.T) {
	m := New("1.0")
	expect(t, m, "/healthz", http.StatusOK, "ok")
	expect(t, m, "/readyz", http.StatusServiceUnavailable, "starting")
	m.Serving(newEngine(t))
	expect(t, m, "/readyz", http.StatusOK, "ready")
	m.Draining()
	expect(t, m, "/readyz", http.StatusServiceUnavailable, "draining")
	expect(t, m, "/healthz", http.StatusOK, "ok")
}

func TestMetrics(t *testing.T) {
	m := New("1.0")
	m.Login("28P01")
	m.Statement("42P01", time.Second)
	m.Statement("42601", time.Second)
	expect(t, m, "/metrics", http.StatusOK, `pgsmj_build_info{version="1.0"} 1`, `pgsmj_logins_total{sqlstate="28P01"} 1`,
		`pgsmj_statements_total{class="42"} 2`, "pgsmj_statement_duration_seconds_sum 2")
	m.Serving(newEngine(t))
	expect(t, m, "/metrics", http.StatusOK, "pgsmj_memory_budget_bytes 6.7108864e+07", `pgsmj_sessions{state="idle"} 0`)
}
