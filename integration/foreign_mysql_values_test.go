package integration

import (
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// sentCase is a query, its rows, and some of the SQL that has the source do the work, if it is to.
type sentCase struct{ sql, rows, sent string }

func expectWithAndWithoutPushdown(t *testing.T, conn *pgconn.PgConn, cases []sentCase) {
	t.Helper()
	for _, pushdown := range []string{"off", "on"} {
		pgtest.Exec(t, conn, "SET pgsmj.pushdown = "+pushdown)
		for _, c := range cases {
			expectRows(t, conn, c.sql, c.rows)
			if pushdown == "on" && c.sent != "" {
				expectWords(t, explained(t, conn, "EXPLAIN "+c.sql), c.sent)
			}
		}
	}
}

// Ticket 6 has an invalid label, which MySQL stores as empty.
const ticketsScript = `SET sql_mode = '';
	CREATE TABLE tickets (id int PRIMARY KEY, level enum('low', 'medium', 'high'), active tinyint(1), due date NOT NULL, at datetime(3),
		stamp timestamp NULL, KEY (level), KEY (due), KEY (at));
	INSERT INTO tickets VALUES (1, 'high', 1, '2024-03-01', '2024-03-01 23:59:59.999', '2024-03-01 23:00'),
		(2, 'low', 0, '0000-00-00', '0000-00-00', '0000-00-00'), (3, 'medium', 2, '2024-01-05', '2024-03-02', '2024-03-02 01:00'),
		(4, NULL, NULL, '2024-02-01', NULL, NULL), (5, 'low', -1, '0000-00-00', '2024-03-01', '2024-03-01'),
		(6, 'wrong', 0, '2023-12-31', '2023-12-31 10:00', '2023-12-31 10:00');`

func TestMySQLEnums(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, `CREATE TABLE costs (level text COLLATE "C", cost int); INSERT INTO costs VALUES ('low', 1), ('high', 9), ('HIGH', 0)`, ticketsScript+`
		CREATE VIEW seen AS SELECT id, level FROM tickets;
		CREATE TABLE newer (level enum('low', 'medium', 'raised', 'high')); INSERT INTO newer VALUES ('raised');
		CREATE TABLE odd (id int, label enum('2', 'it''s', '', 'a\\b,\n', '1', 'é'), face enum('👍', '👎') CHARSET utf8mb4);
		INSERT INTO odd VALUES (1, 1, 2), (2, 2, 1), (3, 3, 1), (4, 4, 1), (5, 5, 1), (6, 6, 1), (7, 'wrong', 1)`)
	conn := p.connect(t)
	pgtest.Exec(t, conn, `CREATE VIEW public.plain AS SELECT id, level FROM m.tickets; CREATE TEMP TABLE copied AS TABLE public.plain`)
	expectWithAndWithoutPushdown(t, conn, []sentCase{
		{"SELECT id FROM tickets ORDER BY level, id", "6, 2, 5, 3, 1, 4", ""},
		{"SELECT id FROM tickets ORDER BY level DESC, id LIMIT 3", "4, 1, 3", "`level` DESC, `id` LIMIT 3"},
		{"SELECT min(level), max(level) FROM tickets WHERE id < 6", "low high", "max("},
		{"SELECT level, count(*) FROM tickets WHERE id < 6 GROUP BY 1 ORDER BY 1", "low 2, medium 1, high 1, NULL 1", "GROUP BY `level`"},
		{"SELECT id, rank() OVER (ORDER BY level), max(level) OVER (ORDER BY id DESC) FROM tickets WHERE id < 4 ORDER BY 1", "1 3 high, 2 1 medium, 3 2 medium", ""},
		{"SELECT string_agg(DISTINCT level, '<' ORDER BY level), percentile_disc(1) WITHIN GROUP (ORDER BY level) FROM tickets", "<low<medium<high high", ""},
		{"SELECT id FROM tickets WHERE level > 'low' ORDER BY 1", "1, 3", "`level` IN (2, 3)"},
		{"SELECT id FROM tickets WHERE NOT level BETWEEN 'low' AND 'medium' ORDER BY 1", "1, 6", "`level` IN"},
		{"SELECT id FROM tickets WHERE (level, id) > ('low', 2) ORDER BY level, id", "5, 3, 1", ""},
		{"SELECT greatest(level, 'medium') FROM tickets WHERE id < 3 ORDER BY coalesce(level, 'low')", "medium, high", ""},
		{"SELECT id FROM tickets WHERE level = ''", "6", "`level` IN (0)"},
		{"SELECT count(*) FROM tickets WHERE level IN ('urgent', 'HIGH', 'low ', '1')", "0", "count(*)"},
		{"SELECT count(*) FROM tickets WHERE level <> 'urgent'", "5", "count(*)"},
		{"SELECT count(*) FROM tickets WHERE level NOT IN ('low', NULL)", "0", ""},

		// As text.
		{"SELECT id FROM tickets WHERE level LIKE '%i%' ORDER BY 1", "1, 3", "LIKE"},
		{"SELECT upper(level), length(level), pg_typeof(level) FROM tickets WHERE level ILIKE 'H%'", "HIGH 4 text", ""},
		{"SELECT id FROM tickets WHERE id < 4 ORDER BY level::text", "1, 2, 3", ""},
		{"SELECT min(lower(level)), min(level || ''), min(level::text), min(coalesce(level, 'none')) FROM tickets WHERE id < 4", "high high high high", ""},
		{"SELECT id FROM tickets WHERE level < 'k' ORDER BY 1", "1, 6", ""},
		{"SELECT id, cost FROM tickets t JOIN costs c ON c.level = t.level ORDER BY t.level, id", "2 1, 5 1, 1 9", ""},
		{"SELECT level FROM tickets WHERE id < 3 UNION SELECT 'all' ORDER BY 1", "all, high, low", ""},
		{"WITH RECURSIVE r AS (SELECT level FROM tickets WHERE id = 2 UNION SELECT left(level, 1) FROM r) TABLE r ORDER BY 1", "l, low", ""},
		{"SELECT data_type, collation_name FROM information_schema.columns WHERE table_name = 'tickets' AND column_name = 'level'", "text NULL", ""},

		// Through other relations.
		{"SELECT level FROM seen WHERE id < 4 AND level >= 'medium' ORDER BY 1", "medium, high", ""},
		{"SELECT max(level) FROM public.plain", "high", "max("},
		{"SELECT max(level) FROM copied", "high", ""},
		{"SELECT level FROM tickets WHERE id < 4 UNION ALL TABLE newer ORDER BY 1", "low, medium, raised, high", ""},

		{"SELECT id FROM odd ORDER BY label, id LIMIT 9", "1, 2, 3, 7, 4, 5, 6", "LIMIT 9"},
		{"SELECT id FROM odd WHERE label IN ('1', '', 'it''s', E'a\\\\b,\\n', 'é') ORDER BY 1", "2, 3, 4, 5, 6, 7", " IN ("},
		{"SELECT count(*) FROM odd GROUP BY label ORDER BY 1 DESC LIMIT 1", "2", "GROUP BY"},
		{"SELECT min(label), max(label) FROM odd", "2 é", "max("},
		{"SELECT id, face FROM odd WHERE face = '👎'", "1 👎", ""},
	})
	pgtest.Exec(t, conn, "PREPARE above AS SELECT id FROM tickets WHERE level > $1 ORDER BY 1")
	expectRows(t, conn, "EXECUTE above('low')", "1, 3")
	expectRows(t, conn, "EXECUTE above('k')", "2, 3, 5")

	p.data.m.exec(t, "DELETE FROM tickets WHERE id > 3; ALTER TABLE tickets MODIFY level enum('medium', 'high', 'low')")
	expectRows(t, conn, "SELECT level FROM public.plain WHERE level <> 'high' ORDER BY 1", "medium, low")
}

func TestMySQLZeroDates(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", ticketsScript+`
		CREATE TABLE days (day date PRIMARY KEY, note int); INSERT INTO days VALUES (0, 1), ('2024-03-01', 2);
		CREATE TABLE clean (day date NOT NULL, KEY (day)); INSERT INTO clean VALUES ('2024-01-02'), ('2024-01-01');
		CREATE TABLE partly (at datetime, words text); INSERT INTO partly VALUES ('2024-00-10', x'610062')`)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET TimeZone = 'Asia/Tokyo'")
	expectWithAndWithoutPushdown(t, conn, []sentCase{
		{"SELECT due, at, stamp FROM tickets WHERE id = 2", "NULL NULL NULL", ""},
		{"SELECT id FROM tickets WHERE due IS NULL OR stamp IS NULL ORDER BY 1", "2, 4, 5", "`due` = 0"},
		{"SELECT count(*) FROM tickets WHERE at IS NOT NULL", "4", "count(*)"},
		{"SELECT id FROM tickets WHERE due < '2024-01-10' ORDER BY 1", "3, 6", "`due` < DATE"},
		{"SELECT id FROM tickets WHERE due <> '2024-03-01' ORDER BY 1", "3, 4, 6", "`due` <> DATE"},
		{"SELECT id FROM tickets WHERE NOT (due > '2024-01-10' OR id = 6) ORDER BY 1", "3", "NOT"},
		{"SELECT id FROM tickets WHERE due NOT IN ('2024-03-01', '2024-02-01') ORDER BY 1", "3, 6", "NOT"},
		{"SELECT id FROM tickets WHERE (due < '2024-01-10') IS NOT TRUE ORDER BY 1", "1, 2, 4, 5", "IS TRUE"},
		{"SELECT id FROM tickets WHERE due < at ORDER BY 1", "1, 3, 6", "`due` < `at`"},
		{"SELECT count(due), count(at), count(stamp), min(due), min(at) FROM tickets", "4 4 4 2023-12-31 2023-12-31 10:00:00", "min("},
		{"SELECT min(due), max(due) FROM tickets WHERE id = 2", "NULL NULL", "max("},
		{"SELECT id FROM tickets ORDER BY due, id LIMIT 5", "6, 3, 4, 1, 2", "LIMIT 5"},
		{"SELECT id FROM tickets ORDER BY at DESC NULLS LAST, id LIMIT 5", "3, 1, 5, 6, 2", "LIMIT 5"},
		{"SELECT count(*) FROM tickets GROUP BY at ORDER BY at DESC LIMIT 1", "2", "GROUP BY"},
		{"SELECT day FROM clean ORDER BY day DESC LIMIT 1", "2024-01-02", "LIMIT 1"},
		{"SELECT id FROM tickets JOIN days ON note = id ORDER BY due LIMIT 1", "1", "LIMIT 1"},
		{"SELECT min(day) FROM clean", "2024-01-01", "min("},
		{"SELECT id, note FROM tickets JOIN days ON day = due", "1 2", " JOIN "},
		{"SELECT day, note FROM days GROUP BY day ORDER BY 2", "NULL 1, 2024-03-01 2", ""},
		{"SELECT d FROM tickets LEFT JOIN days d ON note = id WHERE id = 1", "(,1)", ""},
		{"SELECT attnotnull FROM pg_attribute WHERE attrelid = 'days'::regclass AND attname = 'day'", "f", ""},

		{"SELECT id FROM tickets WHERE at::date = '2024-03-01' ORDER BY 1", "1, 5", "`at` >= TIMESTAMP '2024-03-01 00:00:00'"},
		{"SELECT count(*) FROM tickets WHERE date(at) <= '2024-03-01'", "3", "count(*)"},
		{"SELECT count(*) FROM tickets WHERE at::date <> '2024-03-01'", "2", "count(*)"},
		{"SELECT count(*) FROM tickets WHERE at::date NOT IN ('2024-03-02', '2023-12-31')", "2", "count(*)"},
		{"SELECT at::date, count(*) FROM tickets GROUP BY 1 ORDER BY 1", "2023-12-31 1, 2024-03-01 2, 2024-03-02 1, NULL 2", "GROUP BY"},
		{"SELECT date_trunc('month', at)::date, count(*) FROM tickets GROUP BY 1 ORDER BY 1", "2023-12-01 1, 2024-03-01 3, NULL 2", "GROUP BY"},
		{"SELECT extract(year FROM due), count(*) FROM tickets GROUP BY 1 ORDER BY 1", "2023 1, 2024 3, NULL 2", "GROUP BY"},
		{"SELECT id FROM tickets WHERE stamp::date = '2024-03-02' ORDER BY 1", "1, 3", "`stamp` >= TIMESTAMP"},
	})
	expectError(t, conn, "SELECT at::date FROM partly GROUP BY 1", pgerr.DataException, `"at"`, "partly", "2024-00-10")
	expectError(t, conn, "SELECT words FROM partly GROUP BY 1", pgerr.DataException, `"words"`, "partly")
	p.checkNothingLeft(t)
}

func TestMySQLFlags(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "CREATE TABLE truths AS SELECT true AS truth", ticketsScript+"CREATE TABLE numbers (n tinyint)")
	conn := p.connect(t)
	pgtest.Exec(t, conn, `CREATE VIEW public.plain AS SELECT id, active FROM m.tickets; CREATE TEMP TABLE copied AS TABLE public.plain;
		INSERT INTO copied VALUES (7, 5), (8, true)`)
	expectWithAndWithoutPushdown(t, conn, []sentCase{
		{"SELECT id FROM tickets WHERE active ORDER BY 1", "1, 3, 5", "`active` <> 0"},
		{"SELECT id FROM tickets WHERE NOT active ORDER BY 1", "2, 6", "`active` = 0"},
		{"SELECT id FROM tickets WHERE active IS TRUE ORDER BY 1", "1, 3, 5", "`active` <> 0"},
		{"SELECT id FROM tickets WHERE active IS NOT FALSE ORDER BY 1", "1, 3, 4, 5", "`active`"},
		{"SELECT id FROM tickets WHERE active = true", "1", "`active` = 1"},
		{"SELECT id FROM tickets WHERE active = 1", "1", "`active` = 1"},
		{"SELECT id FROM tickets WHERE active IN (false, 't') ORDER BY 1", "1, 2, 6", ""},
		{"SELECT id FROM tickets WHERE active = ANY (ARRAY[false]) ORDER BY 1", "2, 6", ""},
		{"SELECT sum(active), min(active), count(*) FILTER (WHERE active), bool_and(active) FROM tickets", "2 -1 3 f", ""},
		{"SELECT active, active::boolean, coalesce(active, false), CASE WHEN active THEN 'y' END FROM tickets WHERE id = 3", "2 t t y", ""},
		{"SELECT id FROM tickets JOIN truths ON truth = active", "1", ""},
		{"SELECT count(*) FROM (TABLE public.plain UNION ALL TABLE copied) u WHERE active", "8", ""},
	})
	expectError(t, conn, "SELECT FROM numbers WHERE n", pgerr.DatatypeMismatch)
	expectError(t, conn, "SELECT upper(active) FROM tickets", pgerr.UndefinedFunction, "upper(smallint)")
}

func TestMySQLJoinsAndGroups(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", `
		CREATE TABLE towns (name varchar(9) PRIMARY KEY, size int NOT NULL);
		INSERT INTO towns VALUES ('Lund', 9), ('Åre', 1);
		CREATE TABLE people (id int PRIMARY KEY, town varchar(9), old varchar(9) CHARSET latin1, code char(3), story text, age int);
		INSERT INTO people VALUES (1, 'Lund', 'Åre', 'a', REPEAT('x', 2000), 9), (2, 'lund', 'Are', 'A', CONCAT(REPEAT('x', 1999), 'y'), 1),
			(3, 'Lund ', 'Åre', 'a ', REPEAT('x', 2000), 9), (4, NULL, NULL, NULL, NULL, NULL), (5, 'Åre', 'Åre ', 'á', '', 2);
		CREATE TABLE sales (id int PRIMARY KEY, person bigint unsigned, amount decimal(6,2), KEY (person));
		INSERT INTO sales VALUES (1, 1, 1.5), (2, 1, 2), (3, 2, 4), (4, NULL, 8), (5, 5, 16)`)
	conn := p.connect(t)
	expectWithAndWithoutPushdown(t, conn, []sentCase{
		{"SELECT town, sum(amount) FROM sales s JOIN people p ON p.id = s.person GROUP BY 1 ORDER BY 2", "Lund 3.50, lund 4.00, Åre 16.00", "t2 ON"},
		{"SELECT p.id, size FROM people p JOIN towns t ON t.name = p.town ORDER BY 1", "1 9, 5 1", " JOIN "},
		{"SELECT p.id, size FROM people p LEFT JOIN towns t ON t.name = p.town AND size > 1 ORDER BY size, 1 LIMIT 2", "1 9, 2 NULL", " LEFT JOIN "},
		{"SELECT sum(amount) FROM sales s JOIN people p ON p.id = s.person JOIN towns t ON t.name = p.town WHERE t.name = 'Lund'", "3.50", "SELECT sum("},
		{"SELECT id FROM people p WHERE EXISTS (SELECT FROM sales WHERE person = p.id AND amount > 3) ORDER BY 1", "2, 5", "WHERE EXISTS"},
		{"SELECT id FROM people p WHERE NOT EXISTS (SELECT FROM towns WHERE name = p.town) ORDER BY 1", "2, 3, 4", ""},
		{"SELECT id FROM people p WHERE NOT EXISTS (SELECT FROM sales WHERE person = p.id) ORDER BY 1", "3, 4", "NOT EXISTS"},
		{"SELECT k, count(1) FROM (SELECT 'k' AS k, 0 AS unused, id FROM people) p JOIN sales s ON s.person = p.id GROUP BY 1", "k 4", "GROUP BY"},
		{"SELECT count(k) FROM people p LEFT JOIN (SELECT 'k' AS k, person FROM sales) s ON s.person = p.id", "4", ""},

		// No index serves these.
		{"SELECT count(*) FROM people p JOIN towns t ON t.size = p.age", "3", "by its indexes"},
		{"SELECT count(*) FROM people p JOIN towns t ON t.name = p.old", "2", "by its indexes"},
		{"SELECT count(*) FROM towns t LEFT JOIN people p ON t.name = p.town", "2", "by its indexes"},

		{"SELECT count(*) FROM people GROUP BY town ORDER BY 1", "1, 1, 1, 1, 1", "GROUP BY"},
		{"SELECT count(*) FROM people GROUP BY old ORDER BY 1", "1, 1, 1, 2", "GROUP BY"},
		{"SELECT count(*) FROM people GROUP BY code ORDER BY 1", "1, 1, 1, 2", "GROUP BY"},
		{"SELECT count(*) FROM people GROUP BY story ORDER BY 1", "1, 1, 1, 2", "GROUP BY"},
		{"SELECT count(*) FROM people WHERE town NOT LIKE 'L_nd' AND code <> 'A'", "2", "count(*)"},
	})
	p.checkNothingLeft(t)
}

// The second shard's enum has gained a label.
func TestMySQLShardsAreGroupedByEnumsAndText(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE jobs (level enum(%s), active tinyint(1), town varchar(9));
		INSERT INTO jobs SELECT seq MOD %d + 1, seq MOD 5, IF(seq MOD 2, 'a', 'A') FROM seq_1_to_6000; ANALYZE TABLE jobs`
	newer := newMySQL(t, fmt.Sprintf(script, "'low', 'raised', 'high'", 3))
	p := startWithMySQL(t, "", fmt.Sprintf(script, "'low', 'high'", 2), withShards("every", "m", "n"), func(c *engine.Config) {
		c.Sources = append(c.Sources, engine.Source{Name: "n", URL: newer.url})
	})
	expectWithAndWithoutPushdown(t, p.connect(t), []sentCase{
		{"SELECT level, count(*) FROM every.jobs WHERE active GROUP BY 1 ORDER BY 1", "low 4000, raised 1600, high 4000", "GROUP BY `level`"},
		{`SELECT _shard, town, max(level) FROM every.jobs GROUP BY 1, 2 ORDER BY 1, town COLLATE "C"`, "m A low, m a high, n A high, n a high", "GROUP BY CONVERT("},
		{"SELECT level FROM every.jobs WHERE level < 'high' ORDER BY 1 DESC LIMIT 1", "raised", "LIMIT 1"},
	})
}

// The folder was written by the last release that had version 2, where these were plain text, smallint and -infinity.
func TestViewsOverMySQLOfVersion2(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/folders/version2_mysql")); err != nil {
		t.Fatal(err)
	}
	conn := startWithMySQL(t, "", ticketsScript, withDataDir(folder)).connect(t)
	const summary = "SELECT max(level), sum(active), min(due) FROM public."
	for view, want := range map[string]string{"plain": "high 2 2023-12-31", "above": "high 2 2023-12-31", "kept": "medium 2 -infinity"} {
		expectRows(t, conn, summary+view, want)
	}
	expectRows(t, conn, "SELECT loud FROM public.above WHERE active ORDER BY level", "LOW, MEDIUM, HIGH")
	pgtest.Exec(t, conn, "REFRESH MATERIALIZED VIEW public.kept; CREATE OR REPLACE VIEW public.plain AS TABLE m.tickets")
	expectRows(t, conn, summary+"kept WHERE level > 'low' AND active", "high 3 2024-01-05")
}

func TestMySQLPartOfAMisfitIsAMisfit(t *testing.T) {
	t.Parallel()
	conn := startWithMySQL(t, "", "CREATE TABLE t (at datetime); INSERT INTO t VALUES ('0000-00-00 10:00:00'), ('0000-00-00 00:00:00')").connect(t)
	for _, part := range []string{"at::date", "extract(year FROM at)"} {
		expectError(t, conn, "SELECT "+part+", count(*) FROM m.t GROUP BY 1", pgerr.DataException, `"at"`)
	}
}
