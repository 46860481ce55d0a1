//go:build !serverless

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// The pauses are spread over the length of a refresh, so that the kills land in its different steps.
func TestKillDuringRefresh(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	const rounds = 12
	var refresh time.Duration
	for round := range rounds + 1 {
		p := startProcess(t, "--data-dir", data, "--spill-dir", t.TempDir())
		conn := p.mustConnect("owner")
		if round == 0 {
			start := time.Now()
			pgtest.Exec(t, conn, "CREATE MATERIALIZED VIEW v AS SELECT n, now() AS version FROM generate_series(1, 30000) n ORDER BY n")
			refresh = time.Since(start)
		}
		got := pgtest.Query(t, conn, "SELECT count(*) || ' ' || sum(n) || ' ' || count(DISTINCT version) FROM v")[0][0]
		if runs, err := os.ReadDir(filepath.Join(data, "runs")); got != "30000 450015000 1" || len(runs) != 1 {
			t.Fatalf("after %d kills the view has %s, in %v, %v", round, got, runs, err)
		}
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			for conn.Exec(t.Context(), "REFRESH MATERIALIZED VIEW v").Close() == nil {
			}
		}()
		time.Sleep(refresh/2 + refresh*time.Duration(round)/rounds)
		p.signal(syscall.SIGKILL)
		<-ended
		_ = p.Wait() // It was killed.
	}
}
