package integration

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

const (
	clientFiles = "testdata/clients"
	// revenueView joins the sources. It is made in pgsmj, and in the reference.
	revenueView = `CREATE VIEW public.revenue AS
		SELECT c.region, count(*) AS invoices, sum(i.amount) AS total
		FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id GROUP BY c.region`
)

// clientRig is pgsmj and the reference, under one user's and one database's name, so that clients see the same of both.
type clientRig struct {
	*proxy
	pgsmj, reference *url.URL
}

// TestClients runs real programs against pgsmj and against the reference, and compares what they see.
func TestClients(t *testing.T) {
	data := newDataSet(t, dataSetup{a: clientFile(t, "a.sql"), b: clientFile(t, "b.sql")})
	reference, err := url.Parse(pgtest.Cluster(t).URL(data.reference))
	if err != nil {
		t.Fatal(err)
	}
	rig := &clientRig{proxy: startProxy(t, data, defaultBudget), pgsmj: new(*reference), reference: reference}
	rig.pgsmj.Host = rig.address

	owner, err := tryConnect(t, rig.pgsmj.String())
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, owner, revenueView)
	pgtest.Exec(t, pgtest.ConnectTo(t, data.reference), revenueView+`; DROP SCHEMA shared;
		ALTER DATABASE `+data.reference+` SET search_path = public, a, a_audit, b`)

	for _, client := range []struct {
		name string
		test func(*testing.T, *clientRig)
	}{
		{"psql", testPsql}, {"JDBC", testJDBC}, {"ODBC", testODBC}, {"psycopg", testPsycopg}, {"SQLAlchemy", testSQLAlchemy},
		{"pgx", testPgx}, {"postgres_fdw", testPostgresFDW}, {"probes", testProbes},
	} {
		t.Run(client.name, func(t *testing.T) {
			client.test(t, rig)
			rig.checkNothingLeft(t)
		})
	}
}

func clientFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(clientFiles, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// program is a client that finds its server in libpq's variables, and prints what it sees.
type program struct {
	command []string
	env     []string
}

// python runs a script with the interpreter that Debian's packages serve, which need not be the first on PATH.
func python(script string, env ...string) program {
	return program{command: []string{cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3"), "-B", script}, env: env}
}

// run returns what the program prints. It must succeed, and write no errors.
func (p program) run(t *testing.T, server *url.URL) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()

	password, _ := server.User.Password()
	cmd := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	cmd.Dir = clientFiles
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") }), p.env,
		[]string{
			"PGHOST=" + server.Hostname(), "PGPORT=" + server.Port(), "PGDATABASE=" + server.Path[1:],
			"PGUSER=" + server.User.Username(), "PGPASSWORD=" + password, "PGTZ=UTC", "TZ=UTC", "LC_ALL=C.UTF-8",
		})
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if len(output) == 0 {
		t.Fatalf("%s printed nothing (make test installs the clients): %v\n%s", cmd, err, &complaints)
	}
	if err != nil || complaints.Len() > 0 {
		t.Errorf("%s, against %s: %v\n%s", cmd, server.Redacted(), err, &complaints)
	}
	return string(output)
}

// allowance is something in a program's output that is right to differ. Both outputs are rewritten by it.
type allowance struct{ pattern, replacement string }

// compare fails unless the program prints the same for pgsmj as for the reference, and returns the former.
func (r *clientRig) compare(t *testing.T, p program, allowances ...allowance) string {
	t.Helper()
	want, got := p.run(t, r.reference), p.run(t, r.pgsmj)
	for _, a := range allowances {
		pattern := regexp.MustCompile("(?m)" + a.pattern)
		want, got = pattern.ReplaceAllString(want, a.replacement), pattern.ReplaceAllString(got, a.replacement)
	}
	expectSameText(t, got, want)
	return got
}

func expectSameText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		difference, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // it writes to memory
			A: difflib.SplitLines(want), FromFile: "PostgreSQL", B: difflib.SplitLines(got), ToFile: "pgsmj", Context: 2,
		})
		t.Error(difference)
	}
}
