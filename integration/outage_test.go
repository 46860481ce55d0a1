package integration

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

var twoSmallTables = dataSetup{
	a: `CREATE TABLE people AS SELECT n AS id, 'name ' || n AS name FROM generate_series(1, 20) n;
		CREATE VIEW endless AS SELECT generate_series(1, 2000000000) AS id;
		CREATE VIEW slow AS SELECT pg_sleep(1)::text = '' AS slept; ANALYZE people`,
	b: "CREATE TABLE sales AS SELECT n AS id, n % 4000 AS person FROM generate_series(1, 8000) n; ANALYZE sales",
}

const smallJoin = "SELECT count(*) FROM a.people p JOIN b.sales s ON s.person = p.id"

func TestSourceDownAtTheStart(t *testing.T) {
	t.Parallel()
	r := startRelay(t)
	r.set(hangingUp)
	p := startProxy(t, newDataSet(t, twoSmallTables), defaultBudget, r.to(t, 0))
	conn := p.connect(t)
	for _, sql := range []string{smallJoin, "TABLE a_audit.log", "TABLE a.public.people", "TABLE sales", "SET search_path = a, b; TABLE sales"} {
		expectError(t, conn, sql, pgerr.UnableToConnect, `source "a"`)
	}
	expectRows(t, conn, "SELECT count(*), radius(circle(point(0, 0), max(id))) FROM b.sales", "8000 8000")
	expectRows(t, conn, "SELECT table_name FROM information_schema.tables WHERE table_schema IN ('a', 'b')", "sales")
	if health := p.engine.Probe(t.Context()); health[0].Err == nil || health[1].Err != nil {
		t.Errorf("got %v", health)
	}

	r.set(relaying)
	eventually(t, "the source to rejoin unasked", func() bool { return p.engine.Status().Sources[0].Err == nil })
	expectRows(t, conn, "SELECT count(*) FROM people JOIN sales s ON s.person = people.id", "40")
	p.checkNothingLeft(t)
}

func TestFrozenSource(t *testing.T) {
	t.Parallel()
	r := startRelay(t)
	p := startProxy(t, newDataSet(t, twoSmallTables), defaultBudget, r.to(t, 0), func(c *engine.Config) {
		c.Policies = map[string]engine.Policy{"a": {Silence: 2 * time.Second}}
	})
	conn := p.connect(t)
	expectRows(t, conn, "SELECT count(*) FROM a.slow x, LATERAL (SELECT * FROM a.slow UNION ALL TABLE a.slow) y WHERE x.slept = y.slept", "2")

	result := launch(t, conn, "TABLE a.endless")
	awaitRow(t, p, result)
	r.set(frozen)
	_, err := result().Close()
	expectFailure(t, err, pgerr.ConnectionFailure)
	expectWords(t, err.Error(), `source "a"`, "silent for 2s")
	// The function is delegated, to the source that is still there.
	expectRows(t, conn, "SELECT radius(circle(point(0, 0), id + s)) FROM b.sales, (VALUES (0), (0)) v(s) WHERE id = 20 LIMIT 1", "20")

	r.set(relaying)
	expectRows(t, conn, smallJoin, "40")
	p.checkNothingLeft(t)
}

// TestUnusualSources has a server of its own, which it crashes, replicates, pools and encrypts.
func TestUnusualSources(t *testing.T) {
	t.Parallel()
	primary, err := pgcluster.Start(t.Context(), pgcluster.ForReplication...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = primary.Stop() })
	if err := primary.Exec(t.Context(), "postgres", twoSmallTables.a+"; ALTER TABLE people ADD PRIMARY KEY (id); CHECKPOINT"); err != nil {
		t.Fatal(err)
	}
	data := newDataSet(t, twoSmallTables)
	at := func(url string) func(*engine.Config) { return func(c *engine.Config) { c.Sources[0].URL = url } }
	exercise := func(t *testing.T, p *proxy) {
		conn := p.connect(t)
		for _, settings := range []string{"", parallelScans + noPushdown, "RESET ALL; BEGIN ISOLATION LEVEL REPEATABLE READ"} {
			pgtest.Exec(t, conn, settings)
			expectRows(t, conn, smallJoin, "40")
			expectRows(t, conn, "SELECT sum(radius(circle(point(0, 0), p.id + s.id))) FROM a.people p JOIN b.sales s USING (id)", "420")
			expectRows(t, conn, "SELECT id FROM a.endless LIMIT 1", "1")
			for range 4 {
				expectRows(t, conn, "SELECT name FROM a.people WHERE id = 7", "name 7")
			}
		}
		pgtest.Exec(t, conn, "COMMIT")
		p.checkNothingLeft(t)
	}

	t.Run("restarted", func(t *testing.T) {
		p := startProxy(t, data, defaultBudget, at(primary.URL("postgres")))
		conn := p.connect(t)
		result := launch(t, conn, "TABLE a.endless")
		awaitRow(t, p, result)
		crashed := make(chan struct{})
		go func() { primary.Crash(); close(crashed) }()
		if code := finish(t, result()); code != pgerr.ConnectionFailure {
			t.Errorf("got %q, want 08006", code)
		}
		<-crashed
		expectError(t, conn, smallJoin, pgerr.UnableToConnect, `source "a"`)
		if err := primary.Resume(t.Context()); err != nil {
			t.Fatal(err)
		}
		exercise(t, p)
	})
	t.Run("hot standby", func(t *testing.T) {
		standby, err := primary.StartStandby(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = standby.Stop() })
		p := startProxy(t, data, defaultBudget, at(standby.URL("postgres")))
		exercise(t, p)
		expectCounts(t, explained(t, p.connect(t), "EXPLAIN ANALYZE "+smallJoin), map[string]int{`Snapshot: 2\d{3}-`: 2, `Replica Lag: [\d.]+ ms`: 1})
	})
	t.Run("behind PgBouncer", func(t *testing.T) {
		address, stop, err := primary.StartPooler(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(stop)
		exercise(t, startProxy(t, data, defaultBudget, at(changedURL(t, primary.URL("postgres"), func(u *url.URL) { u.Host = address }))))
	})
	t.Run("verify-full", func(t *testing.T) {
		certificate := pgtest.NewCertificate(t)
		for setting, content := range map[string][]byte{"ssl_cert_file": certificate.PEM, "ssl_key_file": certificate.KeyPEM} {
			path, err := primary.WriteFile(setting, content)
			if err := errors.Join(err, primary.Exec(t.Context(), "postgres", "ALTER SYSTEM SET "+setting+" = '"+path+"'")); err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(primary.Exec(t.Context(), "postgres", "ALTER SYSTEM SET ssl = on"),
			primary.Exec(t.Context(), "postgres", "SELECT pg_reload_conf()")); err != nil {
			t.Fatal(err)
		}
		verified := strings.Replace(primary.URL("postgres"), "disable", "verify-full&sslrootcert="+url.QueryEscape(certificate.File), 1)
		eventually(t, "TLS to be on", func() bool {
			_, err := tryConnect(t, verified)
			return err == nil
		})
		p := startProxy(t, data, defaultBudget, at(verified))
		exercise(t, p)
		for _, wrong := range []string{
			strings.Replace(verified, "127.0.0.1", "localhost", 1), verified + "&sslrootcert=" + url.QueryEscape(pgtest.NewCertificate(t).File),
		} {
			config := *p.engine.Config()
			config.Sources = []engine.Source{{Name: "a", URL: wrong}}
			expectWords(t, fmt.Sprint(p.engine.Reload(t.Context(), config)), `source "a"`, "certificate")
		}
		expectRows(t, p.connect(t), smallJoin, "40")
	})
}
