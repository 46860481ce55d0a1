package bind

import pg "github.com/pganalyze/pg_query_go/v6"

// Statement is one parsed statement.
type Statement struct {
	// Source is the whole text that was parsed. Error positions count from its start.
	Source string
	tree   *pg.Node
}
