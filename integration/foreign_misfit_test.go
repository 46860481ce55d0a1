package integration

import (
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
)

// withColumnTypes takes values of --column-type, which replace any earlier ones.
func withColumnTypes(t *testing.T, flags ...string) func(*engine.Config) {
	return func(c *engine.Config) {
		c.Policies = map[string]engine.Policy{}
		for _, flag := range flags {
			name, parsed, err := source.ParseColumnType(flag)
			if err != nil {
				t.Fatal(err)
			}
			policy := c.PolicyOf(name)
			policy.ColumnTypes = append(policy.ColumnTypes, parsed)
			c.Policies[name] = policy
		}
	}
}

func withNullMisfits(c *engine.Config) { c.Policy.NullMisfits = true }

const devicesScript = `CREATE TABLE devices (code INT NOT NULL PRIMARY KEY, seen INTEGER NOT NULL, name TEXT, born INTEGER, price TEXT);
	CREATE INDEX by_seen ON devices (seen);
	INSERT INTO devices VALUES (1, 7, 'a', 1710000000, '1.005'), (2, '', 'b', NULL, '20'), ('x', 1.5, x'ff', 0, 'free'), ('y', 10, NULL, 5, '1e9')`

func TestSQLiteMisfitsAsNull(t *testing.T) {
	t.Parallel()
	p := startWithOnly(t, newSQLite(t, devicesScript).url)
	conn := p.connect(t)
	inBothModes(t, conn, func() {
		expectError(t, conn, "SELECT sum(seen) FROM devices WHERE born IS NULL", pgerr.DataException,
			`column "seen"`, `table "app.devices"`, `The value is ""`, "--column-type app.devices.seen=text", "--source-misfits null")
		expectError(t, conn, "SELECT name FROM devices", pgerr.DataException, `\xff`, "--column-type app.devices.name=bytea")
	})
	p.reload(t, withNullMisfits)
	expectAnswers(t, conn, [][2]string{
		{"SELECT count(*), count(seen), count(name), count(code) FROM devices", "4 2 2 2"},
		{"SELECT count(seen) FROM devices", "2"},
		{"SELECT sum(seen), min(seen), max(seen) FROM devices", "17 7 10"},
		{"SELECT count(*) FROM devices WHERE seen IS NULL", "2"},
		{"SELECT count(*) FROM devices WHERE name IS NOT NULL", "2"},
		{"SELECT count(*) FROM devices WHERE seen > 1", "2"},
		{"SELECT count(*) FROM devices WHERE seen <> 7", "1"},
		{"SELECT count(*) FROM devices WHERE seen NOT IN (7, 8)", "1"},
		{"SELECT count(*) FROM devices WHERE (seen > 1) IS NOT TRUE", "2"},
		{"SELECT count(*) FROM devices WHERE (seen > 1) IS NOT FALSE", "4"},
		{"SELECT count(*) FROM devices WHERE seen IS DISTINCT FROM 7", "3"},
		{"SELECT count(*) FROM devices WHERE NOT (seen > 8 AND born = 0)", "2"},
		{"SELECT count(*) FROM devices GROUP BY code ORDER BY 1", "1, 1, 2"},
		{"SELECT coalesce(seen, 0) FROM devices ORDER BY seen DESC LIMIT 3", "0, 0, 10"},
		{"SELECT count(*) FROM devices a JOIN devices b USING (seen) WHERE a.born >= 0", "2"},
		{"SELECT count(*) FROM devices WHERE 8 NOT IN (SELECT seen FROM devices)", "0"},
		{"SELECT count(*) FROM pg_attribute WHERE attrelid = 'devices'::regclass AND attnum > 0 AND attnotnull", "0"},
	})
	expectError(t, conn, "SELECT born FROM devices GROUP BY code", pgerr.GroupingError)
	expectWords(t, explained(t, conn, "EXPLAIN SELECT name FROM devices WHERE seen > 8"), "`seen` > 8")
}

func TestSQLiteColumnTypes(t *testing.T) {
	t.Parallel()
	p := startWithOnly(t, newSQLite(t, devicesScript).url)
	conn := p.connect(t)
	types := withColumnTypes(t, "app.devices.seen=text", "app.Devices.CODE=text", "app.devices.name=bytea", "app.devices.born=date", "app.devices.price=numeric(6,2)")
	p.reload(t, types)
	expectAnswers(t, conn, [][2]string{
		{columnTypesOf("devices"), "text, text, bytea, date, numeric"},
		{"SELECT code FROM devices ORDER BY seen", "2, x, y, 1"},
		{"SELECT code FROM devices WHERE seen IN ('', '1.5', '07') ORDER BY 1", "2, x"},
		{"SELECT max(seen), count(seen) FROM devices", "7 4"},
		{`SELECT code FROM devices WHERE name = '\xff'`, "x"},
	})
	expectError(t, conn, "SELECT price FROM devices", pgerr.DataException, "free", "numeric")
	p.reload(t, func(c *engine.Config) {
		withNullMisfits(c)
		types(c)
	})
	expectAnswers(t, conn, [][2]string{
		{"SELECT price FROM devices WHERE price IS NOT NULL ORDER BY 1", "1.01, 20.00"},
		{"SELECT born FROM devices WHERE born < '2025-01-01' ORDER BY 1", "1970-01-01, 2024-03-09"},
	})

	for flag, reason := range map[string]string{"app.devices.sen=text": `has no column "sen"`, "app.device.seen=text": `has no table "device"`} {
		config := *p.engine.Config()
		withColumnTypes(t, flag)(&config)
		if err := p.engine.Reload(t.Context(), config); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
	expectRows(t, conn, "SELECT max(seen) FROM devices", "7")
}

func TestMisfitRemediesOnServers(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, devicesScript)
	p := startWithOnly(t, file.url, withDataDir(t.TempDir()))
	conn := p.connect(t)
	pgtest.Exec(t, conn, sqliteServer("made", file.name)+"IMPORT FOREIGN SCHEMA main FROM SERVER made INTO made")
	p.reload(t, func(c *engine.Config) {
		withColumnTypes(t, "made.devices.seen=text", "made.devices.gone=text")(c)
		policy := c.Policies["made"]
		policy.NullMisfits = true
		c.Policies["made"] = policy
	})
	expectAnswers(t, conn, [][2]string{{"SELECT max(seen), count(code) FROM made.devices", "7 2"}})
	expectError(t, conn, "SELECT seen FROM app.devices", pgerr.DataException)
}

func TestMySQLMisfitRemedies(t *testing.T) {
	t.Parallel()
	m := newMySQL(t, `SET sql_mode = 'ALLOW_INVALID_DATES';
		CREATE TABLE t (id int PRIMARY KEY, day date NOT NULL, note varchar(9) NOT NULL, flag tinyint, guid binary(16), weight float, KEY (day));
		INSERT INTO t VALUES (1, '2024-03-09', 'a', 1, x'a0eebc999c0b4ef8bb6d6bb9bd380a11', 1.1), (2, '2024-00-10', x'6100', 0, NULL, NULL),
			(3, '2025-02-31', x'6200', NULL, NULL, NULL), (4, '0000-00-00', 'b', 1, NULL, NULL)`)
	p := startWithOnly(t, m.url)
	conn := p.connect(t)
	expectError(t, conn, "SELECT day FROM t", pgerr.DataException, "2024-00-10", "--column-type app.t.day=text", "--source-misfits null")
	p.reload(t, withNullMisfits)
	expectAnswers(t, conn, [][2]string{
		{"SELECT count(day), min(day), max(day) FROM t", "1 2024-03-09 2024-03-09"},
		{"SELECT count(note) FROM t", "2"},
		{"SELECT id FROM t WHERE day IS NULL ORDER BY 1", "2, 3, 4"},
		{"SELECT count(*) FROM t WHERE day < '2030-01-01'", "1"},
		{"SELECT count(*) FROM t WHERE extract(year FROM day) = 2024", "1"},
		{"SELECT count(*) FROM t WHERE note <> 'a'", "1"},
		{"SELECT count(*) FROM t WHERE note LIKE 'a%'", "1"},
		{"SELECT count(*) FROM t GROUP BY note ORDER BY 1", "1, 1, 2"},
		{"SELECT id FROM t ORDER BY day LIMIT 1", "1"},
		{"SELECT count(*) FROM t a JOIN t b USING (day)", "1"},
	})
	expectWords(t, explained(t, conn, "EXPLAIN SELECT max(id) FROM t"), "max(`id`)")

	p.reload(t, withColumnTypes(t, "app.t.day=text", "app.t.note=bytea", "app.t.flag=boolean", "app.t.guid=uuid", "app.t.weight=numeric", "app.t.id=text"))
	expectAnswers(t, conn, [][2]string{
		{"SELECT day FROM t WHERE day LIKE '%-00-%' ORDER BY 1", "0000-00-00, 2024-00-10"},
		{"SELECT id FROM t WHERE length(note) = 2 AND NOT flag", "2"},
		{"SELECT guid, weight FROM t WHERE id IN ('1', '02')", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 1.1"},
	})
}
