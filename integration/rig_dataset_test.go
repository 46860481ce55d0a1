package integration

import (
	"fmt"
	"testing"

	"pgsmj/integration/querygen"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// dataSetup says how to fill a data set. Its scripts use bare names, as they would in a database of their own.
type dataSetup struct {
	options string // clauses of CREATE DATABASE
	shared  string // types and collations that both sources define alike; the reference has them once
	a, b    string
	m, s    querygen.Foreign // if they have scripts, they are sources too: MySQL and SQLite
}

// dataSet names two source databases, and a reference database that holds them as pgsmj presents them.
type dataSet struct {
	a, b, reference string
	m, s            *foreign // may be nil
}

// adoptSchemas renames what a source's script made, as pgsmj does: public to a, and audit to a_audit.
const adoptSchemas = `
	DO $$
	DECLARE
		name text;
	BEGIN
		FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_.*|information_schema|shared|a|a_.*)$' LOOP
			EXECUTE format('ALTER SCHEMA %%I RENAME TO %%I', name, concat_ws('_', '%s', nullif(name, 'public')));
		END LOOP;
	END $$;
	CREATE SCHEMA public`

// newDataSet creates the databases, which are dropped when the test ends.
func newDataSet(t *testing.T, setup dataSetup) *dataSet {
	t.Helper()
	data := &dataSet{
		a:         pgtest.Database(t, setup.options),
		b:         pgtest.Database(t, setup.options),
		reference: pgtest.Database(t, setup.options),
	}
	run := func(database, script string) {
		if err := pgtest.Cluster(t).Exec(t.Context(), database, script); err != nil {
			t.Fatalf("setting up %s: %v", database, err)
		}
	}
	run(data.reference, "CREATE SCHEMA shared; SET search_path = shared;\n"+setup.shared)
	for _, source := range []struct{ name, database, script string }{{"a", data.a, setup.a}, {"b", data.b, setup.b}} {
		run(source.database, setup.shared+"\n;"+source.script)
		run(data.reference, "SET search_path = public, shared;\n"+source.script+"\n;"+fmt.Sprintf(adoptSchemas, source.name))
	}
	if setup.m.Script != "" {
		data.m = newMySQL(t, setup.m.Script)
		run(data.reference, "CREATE SCHEMA m; SET search_path = m;\n"+setup.m.Reference)
	}
	if setup.s.Script != "" {
		data.s = newSQLite(t, setup.s.Script)
		run(data.reference, "CREATE SCHEMA s; SET search_path = s;\n"+setup.s.Reference)
	}
	run(data.reference, "ALTER DATABASE "+data.reference+" SET search_path = a, b, m, s, shared")
	return data
}
