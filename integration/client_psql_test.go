package integration

import (
	"strings"
	"testing"
)

// psql prints without alignment, so that a difference in one field stays in that field.
func psql(arguments ...string) program {
	return program{command: append([]string{"psql", "--no-psqlrc", "--no-align", "--echo-all"}, arguments...)}
}

func testPsql(t *testing.T, rig *clientRig) {
	t.Run("describe", func(t *testing.T) {
		rig.compare(t, psql("--file=describe.psql"),
			// The session's user owns everything, and is no superuser.
			allowance{`pg_database_owner`, "postgres"}, allowance{`^postgres\|Superuser[^|\n]*`, "postgres|"},
			// Sizes are the planner's estimates.
			allowance{`\|\d+ (kB|bytes)\|`, "|SIZE|"},
			// Partitioned tables and materialized views are plain tables here, which psql counts in more lists.
			allowance{`\|partitioned `, "|"}, allowance{`^(Partitioned table|Materialized view)`, "Table"},
			allowance{`^(Partition key|Number of partitions|b\|totals\|).*\n`, ""}, allowance{`^\(\d+ rows\)\n`, ""},
			// NOT NULL is listed as a constraint too: of a domain from PostgreSQL 17 on, and of a column from 18.
			allowance{`\|NOT NULL$`, "|"}, allowance{`^Not-null constraints:\n(    .*\n)+`, ""},
			// PostgreSQL's comments on its own functions and operators are not carried.
			allowance{`^(pg_catalog\|.*\|).*`, "$1"})
	})
	t.Run("fetch", func(t *testing.T) { rig.compare(t, psql("--file=fetch.psql")) })
	t.Run("completion", func(t *testing.T) {
		// psql hides the errors of its completion queries, and would complete nothing for both if it had no readline.
		expectWords(t, rig.compare(t, python("completion.py")), "FROM customers\n", "FROM a_audit.visits\n")
	})

	// The reference's cluster has other databases, and it has no servers.
	t.Run("databases and servers", func(t *testing.T) {
		expectWords(t, psql(`--command=\l`, `--command=\des`, `--command=\sv revenue`).run(t, rig.pgsmj),
			"\n"+rig.data.reference+"|postgres|UTF8|", "\na|postgres|postgres_fdw\nb|postgres|postgres_fdw\n",
			"CREATE OR REPLACE VIEW public.revenue AS")
	})

	// What these list is the server's own, or nothing.
	t.Run("the other commands", func(t *testing.T) {
		var commands []string
		for name := range strings.FieldsSeq(`d dA dAc dAf dAo dAp da db dc dconfig dC dd dD ddp dE des det deu dew df dfa dfn dfp
			dft dfw dF dFd dFp dFt dg di dl dL dm dn do dO dp dP dPi dPt drds dRp dRs ds dt dT du dv dx dX dy l`) {
			commands = append(commands, `--command=\`+name, `--command=\`+name+`+ a*`)
		}
		commands = append(commands, `--command=\dS+`, `--command=\dfS+`, `--command=\dTS+`, `--command=\d+ pg_class`)
		psql(append(commands, "--quiet")...).run(t, rig.pgsmj)
	})
}
