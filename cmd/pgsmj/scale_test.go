//go:build scale

package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

const (
	example             = "../../examples/spark/"
	customers, invoices = 400_000, 2_000_000
	// Every customer has invoices and every invoice a customer, so that no filter could leave out a row.
	scaleQuery = "SELECT c.id, c.name, i.amount FROM crm.customers c JOIN billing.invoices i ON i.customer = c.id"
)

// TestScale runs the example in docs/scaling.md: Spark, HAProxy, two replicas and four ranges.
func TestScale(t *testing.T) {
	crm, crmOwner := sourceWith(t, fmt.Sprintf(
		"CREATE TABLE customers AS SELECT id, md5(id::text) AS name FROM generate_series(1, %d) id; ANALYZE", customers))
	billing, billingOwner := sourceWith(t, fmt.Sprintf(
		"CREATE TABLE invoices AS SELECT 1 + n::bigint * 7919 %% %d AS customer, n AS amount FROM generate_series(1, %d) n; ANALYZE", customers, invoices))
	flags := []string{"--source", "crm=" + crm, "--source", "billing=" + billing, "--memory=64MB", "--spill-dir", t.TempDir()}

	var whole bytes.Buffer
	if _, err := startProcess(t, flags...).mustConnect("any").CopyTo(t.Context(), &whole, "COPY ("+scaleQuery+") TO STDOUT (FORMAT csv)"); err != nil {
		t.Fatal(err)
	}
	want := sortedLines(whole.String())
	snapshots := startSnapshots(t, flags...)
	pgtest.Exec(t, crmOwner, "UPDATE customers SET name = 'changed' WHERE id % 1000 = 0")
	pgtest.Exec(t, billingOwner, "DELETE FROM invoices WHERE amount % 1000 = 0")

	replicas := []*process{startProcess(t, flags...), startProcess(t, flags...)}
	balancer := startHAProxy(t, replicas)
	job := func(meanwhile func()) (log string) {
		t.Helper()
		start := time.Now()
		got, log := runSpark(t, balancer, snapshots, meanwhile)
		t.Logf("%d rows in %.1f s", len(got), time.Since(start).Seconds())
		if !slices.Equal(got, want) {
			t.Errorf("Spark wrote %d rows, which are not the %d of a single pgsmj", len(got), len(want))
		}
		return log
	}

	job(func() {})
	for source, rows := range map[string]int{"crm": customers, "billing": invoices} {
		first, second := replicas[0].pulled(source), replicas[1].pulled(source)
		t.Logf("%s has %d rows, and the replicas pulled %d and %d", source, rows, first, second)
		if first+second != rows || first == 0 || second == 0 {
			t.Errorf("they should have shared them")
		}
	}

	victim, before := replicas[0], replicas[0].pulled("billing")
	log := job(func() {
		victim.await("a range to start", func() bool { return victim.pulled("billing") > before })
		victim.signal(syscall.SIGKILL)
	})
	expectWords(t, log, "Lost task")
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

// pulled returns how many rows the process has read from a source.
func (p *process) pulled(source string) int {
	var rows float64
	if match := regexp.MustCompile(`source_rows_total\{source="` + source + `"\} (\S+)`).FindStringSubmatch(p.get("/metrics")); match != nil {
		rows, _ = strconv.ParseFloat(match[1], 64)
	}
	return int(rows)
}

func startHAProxy(t *testing.T, replicas []*process) (address string) {
	t.Helper()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &process{t: t, address: free.Addr().String(), Cmd: exec.CommandContext(t.Context(), "haproxy", "-db", "-f", example+"haproxy.cfg")}
	p.Env, p.Stderr = append(p.Environ(), "LISTEN="+p.address, "REPLICA_1="+replicas[0].address, "REPLICA_2="+replicas[1].address), p
	if err := errors.Join(free.Close(), p.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() }) // The end of the test's context kills it.
	p.await("HAProxy", func() bool {
		conn, err := p.connect("any", "sslmode=disable")
		return err == nil && conn.Close(t.Context()) == nil
	})
	return p.address
}

// runSpark runs the job, calls meanwhile once it has started, and returns its rows in order.
func runSpark(t *testing.T, address, snapshots string, meanwhile func()) (rows []string, log string) {
	t.Helper()
	dir := t.TempDir()
	p := &process{t: t, Cmd: exec.CommandContext(t.Context(), "spark-submit", "--master", "local[4,4]", "--driver-class-path", os.Getenv("JDBC_DRIVER"),
		"--conf", "spark.ui.enabled=false", "--conf", "spark.local.dir="+dir, "--conf", "spark.sql.warehouse.dir="+dir, example+"export.py",
		"--url", "jdbc:postgresql://"+address+"/any?user=any", "--query", scaleQuery, "--key", "id", "--lower", "1", "--upper", fmt.Sprint(customers),
		"--ranges", "4", "--snapshots", snapshots, "--out", filepath.Join(dir, "out"))}
	p.Env, p.Stdout, p.Stderr = append(p.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost"), p, p
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	meanwhile()
	if p.Wait() != nil {
		t.Fatalf("the job failed:\n%s", p.logged())
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "out", "part-*")) // The pattern is well formed.
	var all strings.Builder
	for _, part := range parts {
		content, err := os.ReadFile(part)
		if err != nil || len(parts) != 4 {
			t.Fatalf("the job wrote %q: %v", parts, err)
		}
		all.Write(content)
	}
	return sortedLines(all.String()), p.logged()
}
