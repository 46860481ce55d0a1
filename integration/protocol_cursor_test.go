package integration

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const forItems = " FOR SELECT * FROM item ORDER BY id"

func bindFormats(statement string, formats ...int16) frames {
	return encoded(&pgproto3.Bind{PreparedStatement: statement, ResultFormatCodes: formats})
}

// randomMoves returns FETCH and MOVE statements that often run off both ends of a few rows. Each survives its failure.
func randomMoves(seed uint64, count int) (statements []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		n := random.IntN(17) - 8
		directions := []string{
			"NEXT", "PRIOR", "FIRST", "LAST", "ALL", "BACKWARD ALL", "RELATIVE 0", fmt.Sprint("FORWARD ", n/2),
			fmt.Sprint("BACKWARD ", n/2), fmt.Sprint("ABSOLUTE ", n), fmt.Sprint("RELATIVE ", n/2),
		}
		statements = append(statements, []string{"FETCH ", "MOVE "}[random.IntN(2)]+directions[random.IntN(len(directions))]+" FROM c")
	}
	return statements
}

func TestCursorDirections(t *testing.T) {
	all := exchanges{}
	for _, rows := range []int{0, 1, 6} {
		query := fmt.Sprint(" FOR SELECT id FROM item WHERE id <= ", rows, " ORDER BY 1")
		all[fmt.Sprint("scroll ", rows)] = []frames{simple("BEGIN; DECLARE c SCROLL CURSOR" + query), simple(randomMoves(1, 400)...)}
		all[fmt.Sprint("held ", rows)] = []frames{
			simple("SET pgsmj.force_spill = on; BEGIN; DECLARE c CURSOR WITH HOLD"+query, "FETCH 2 c",
				"COMMIT"), simple(randomMoves(2, 200)...),
		}
		var forward []frames
		for seed := range uint64(30) {
			forward = append(forward, simple("ROLLBACK; BEGIN; DECLARE c NO SCROLL CURSOR"+query), simple(randomMoves(seed, 3)...))
		}
		all[fmt.Sprint("no scroll ", rows)] = forward
	}
	startServerPair(t).compare(t, sameWording, all)
}

func TestCursors(t *testing.T) {
	startServerPair(t).compare(t, sameWording, exchanges{
		"names": {simple("DECLARE c CURSOR"+forItems, "FETCH c", "MOVE c", "CLOSE c", "CLOSE ALL",
			"DECLARE c CURSOR"+forItems+"; FETCH c",
			"FETCH c", "DECLARE c SCROLL NO SCROLL CURSOR"+forItems, "BEGIN; DECLARE c INSENSITIVE CURSOR FOR SELECT; FETCH c; CLOSE c",
			"DECLARE c CURSOR"+forItems, "DECLARE c CURSOR"+forItems, "FETCH c", "ROLLBACK", "DECLARE c CURSOR FOR SELECT $1")},
		"many rows": {simple("BEGIN; DECLARE c SCROLL CURSOR"+forItems, "FETCH 1500 c", "MOVE 3000 c", "FETCH ALL c",
			"FETCH BACKWARD ALL c",
			"FETCH ABSOLUTE 4000 c")},
		"several": {simple("BEGIN ISOLATION LEVEL REPEATABLE READ; DECLARE c CURSOR"+forItems, "DECLARE d CURSOR FOR TABLE item",
			"FETCH 2 c", "MOVE 2 d", "SELECT count(*) FROM item", "FETCH 2 c", "CLOSE c", "MOVE ALL d", "COMMIT", "FETCH d")},
		"holding": {simple("DECLARE c NO SCROLL CURSOR WITH HOLD"+forItems, "FETCH c",
			"BEGIN; FETCH c; DECLARE d CURSOR WITH HOLD"+forItems,
			"SELECT 1 / 0", "ROLLBACK", "FETCH c", "FETCH d", "BEGIN; DECLARE d NO SCROLL CURSOR WITH HOLD"+forItems, "FETCH 10 d",
			"COMMIT AND CHAIN", "FETCH 4000 d", "ROLLBACK", "FETCH ALL d", "DISCARD ALL", "FETCH c")},
		"a commit that fails": {simple("BEGIN; SET a.b = 1; DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (id - 9) FROM item", "COMMIT",
			"SHOW a.b", "FETCH c")},
		"holding a dropped table": {simple("BEGIN; CREATE TEMP TABLE t ON COMMIT DROP AS TABLE item",
			"DECLARE c CURSOR WITH HOLD FOR TABLE t; INSERT INTO t VALUES (0); COMMIT", "MOVE ALL c")},
		"savepoints": {simple("BEGIN; SAVEPOINT s; DECLARE c CURSOR WITH HOLD"+forItems+"; FETCH 2 c; RELEASE s",
			"SAVEPOINT s; DECLARE d NO SCROLL CURSOR"+forItems+"; FETCH 2 c; SELECT nonesuch", "ROLLBACK TO s; RELEASE s",
			"SAVEPOINT s; FETCH c; FETCH d", "ROLLBACK TO s", "DECLARE e NO SCROLL CURSOR"+forItems+"; SAVEPOINT t", "FETCH PRIOR e",
			"ROLLBACK TO t", "FETCH e", "ROLLBACK TO t; COMMIT; FETCH c")},
		"formats": {simple("BEGIN; DECLARE c BINARY CURSOR FOR SELECT *, '08002b010203'::macaddr, date '2020-01-02' FROM item ORDER BY id",
			"FETCH c",
			"SET DateStyle = German"), parseFrame("f", "FETCH 2 c"), describeFrame('S', "f"), bindFormats("f"), executeFrame("", 0),
			bindFormats("f", 1, 0, 1, 1, 0), describeFrame('P', ""), executeFrame("", 0), syncFrame},
		"parameters": {simple("BEGIN"), extended("DECLARE c CURSOR FOR SELECT $2 || label FROM item WHERE id > $1 ORDER BY id",
			"4997", "x"),
			extended("MOVE c"), extended("FETCH ALL c"), extended("CLOSE c"), extended("FETCH c"), syncFrame},
		"a fetch with a row limit": {simple("BEGIN; DECLARE c CURSOR" + forItems), opened("f", "FETCH 5 c"), executeFrame("f", 2),
			extended("FETCH c"), executeFrame("f", 2), executeFrame("f", 2), executeFrame("f", 0), syncFrame},
		"one namespace": {simple("BEGIN; DECLARE c CURSOR" + forItems), describeFrame('P', "c"), executeFrame("c", 2),
			opened("p",
				"SELECT id FROM item ORDER BY 1"), executeFrame("p", 1), extended("MOVE 2 p"), extended("FETCH p"), executeFrame("p", 1),
			closeFrame('P', "c"), extended("DECLARE c CURSOR" + forItems), extended("CLOSE p"), bindFrame("c", "p"), syncFrame},
	})
}

// bulk is more than fits in the buffers between a source and a client.
const bulk = "CREATE TABLE bulk AS SELECT i, repeat('x', 200) AS pad FROM generate_series(1, 40000) i"

func TestCursorsShareOneConnection(t *testing.T) {
	for _, isolation := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		data := newDataSet(t, dataSetup{a: bulk})
		p := startProxy(t, data, defaultBudget, poolOf(1))
		conn, upstream := p.connect(t), pgtest.ConnectTo(t, data.a)
		pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL "+isolation)
		names := []string{"c", "d", "e"}
		for _, name := range names {
			pgtest.Exec(t, conn, "DECLARE "+name+" CURSOR FOR TABLE bulk")
			pgtest.Exec(t, upstream, "DELETE FROM bulk WHERE i IN (SELECT i FROM bulk ORDER BY i DESC LIMIT 1)")
			pgtest.Exec(t, conn, "MOVE 10 "+name)
		}
		want := []int{39990, 39989, 39988, 39997}
		if isolation == "REPEATABLE READ" {
			want = []int{39990, 39990, 39990, 40000}
		}
		expectRows(t, conn, "SELECT count(*) FROM bulk", fmt.Sprint(want[3]))
		for i, name := range names {
			if rows := pgtest.Query(t, conn, "FETCH ALL "+name); len(rows) != want[i] {
				t.Errorf("%s: cursor %s had %d more rows, want %d", isolation, name, len(rows), want[i])
			}
		}
		pgtest.Exec(t, conn, "COMMIT")
		p.checkNothingLeft(t)
	}
}

func TestCursorsShareLittleMemory(t *testing.T) {
	p := startProxy(t, newDataSet(t, dataSetup{a: bulk}), 20<<20)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN")
	for i := range 5 {
		pgtest.Exec(t, conn, fmt.Sprintf("DECLARE c%d CURSOR FOR SELECT i FROM bulk ORDER BY -i; MOVE %[1]d c%[1]d", i+1))
	}
	for i := range 5 {
		expectRows(t, conn, fmt.Sprint("FETCH c", i+1), fmt.Sprint(39999-i))
	}
	_ = conn.Conn().Close()
	p.checkNothingLeft(t)
}

func TestPlainCursorStreams(t *testing.T) {
	p := startServerPair(t)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN; DECLARE c CURSOR FOR TABLE endless; MOVE 999999 c")
	expectRows(t, conn, "FETCH c", "1000000")
	if files := p.spillFiles(); len(files) > 0 {
		t.Errorf("it spilled to %q", files)
	}
	expectError(t, conn, "FETCH PRIOR c", pgerr.ObjectNotInPrerequisiteState)
	p.checkNothingLeft(t)
}
