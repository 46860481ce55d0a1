package integration

import (
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// Each table's one value says where it is.
var namedTables = dataSetup{
	a: `
		CREATE SCHEMA audit;
		CREATE TABLE people AS SELECT 'first public' AS place;
		CREATE TABLE audit.people AS SELECT 'first audit' AS place;
		CREATE TABLE audit.trail AS SELECT 'first audit' AS place;
		CREATE TABLE notes AS SELECT 'first public' AS place`,
	b: `
		CREATE TABLE invoices AS SELECT 'second public' AS place;
		CREATE TABLE notes AS SELECT 'second public' AS place`,
}

func sourcesNamed(first, second string) func(*engine.Config) {
	return func(c *engine.Config) { c.Sources[0].Name, c.Sources[1].Name = first, second }
}

func TestNames(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, namedTables)
	p := startProxy(t, data, defaultBudget, sourcesNamed("crm", "billing"))

	t.Run("qualified", func(t *testing.T) {
		conn := p.connect(t)
		for name, place := range map[string]string{
			"crm.people": "first public", "crm.public.people": "first public", "pgsmj.crm.people": "first public",
			"crm_audit.people": "first audit", "crm.audit.people": "first audit", "pgsmj.crm_audit.people": "first audit",
			"billing.notes": "second public", `CRM."notes"`: "first public",
		} {
			expectRows(t, conn, "TABLE "+name, place)
		}
		for _, name := range []string{"audit.people", "public.people", "billing.people", "billing.audit.people", `"CRM".people`} {
			expectError(t, conn, "TABLE "+name, pgerr.UndefinedTable, "crm.people")
		}
		expectError(t, conn, "TABLE elsewhere.crm.people", pgerr.FeatureNotSupported, "cross-database")
		expectRows(t, conn, "SELECT crm.notes.place, billing.notes.place FROM crm.notes, billing.notes", "first public second public")
	})

	t.Run("bare", func(t *testing.T) {
		conn := p.connect(t)
		expectRows(t, conn, "SELECT * FROM people, trail, invoices", "first public first audit second public")
		expectError(t, conn, "TABLE notes", pgerr.AmbiguousAlias, "crm.notes", "billing.notes")
		expectError(t, conn, "TABLE nothing", pgerr.UndefinedTable)
	})

	t.Run("search path", func(t *testing.T) {
		conn := p.connect(t)
		expectRows(t, conn, "SET search_path = missing, billing, crm; SELECT *, current_schema FROM notes", "second public billing")
		expectRows(t, conn, "SET search_path = crm_audit, crm; SELECT * FROM people, notes", "first audit first public")
		expectError(t, conn, "TABLE invoices", pgerr.UndefinedTable, "billing.invoices")
		expectRows(t, conn, "SET search_path = ''; SELECT *, current_schema FROM crm.notes", "first public NULL")
		expectError(t, conn, "TABLE trail", pgerr.UndefinedTable)
		expectRows(t, conn, "RESET search_path; TABLE invoices", "second public")
	})

	t.Run("clash", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, sourcesNamed("crm", "crm_audit")).connect(t)
		expectError(t, conn, "TABLE crm_audit.invoices", pgerr.AmbiguousAlias,
			`schema "audit" of source "crm"`, `schema "public" of source "crm_audit"`)
		expectRows(t, conn, "SELECT * FROM crm.audit.trail, crm_audit.public.invoices", "first audit second public")
	})

	t.Run("session functions", func(t *testing.T) {
		conn := p.connect(t)
		pgtest.Exec(t, conn, "SET application_name = report; SET TimeZone = 'Asia/Tokyo'")
		for expression, want := range map[string]string{
			"version() LIKE 'PostgreSQL 17.% (pgsmj) on %'":                       "t",
			"current_user, session_user, user, current_role":                      "tester tester tester tester",
			"current_database(), current_catalog, current_schema()":               "pgsmj pgsmj public",
			"current_setting('application_name'), current_setting('timezone')":    "report Asia/Tokyo",
			"current_setting('pgsmj.pushdown'), current_setting('no.such', true)": "on NULL",
			"now() = current_timestamp, now() <= statement_timestamp()":           "t t",
			// A source would answer these for itself.
			"count(*) FROM people WHERE place || current_user = 'first publictester'":                     "1",
			"count(*) FROM people WHERE current_setting(left(place, 0) || 'application_name') = 'report'": "1",
		} {
			expectRows(t, conn, "SELECT "+expression, want)
		}
		expectError(t, conn, "SELECT current_setting('nonsense')", pgerr.UndefinedObject, "nonsense")
	})
}
