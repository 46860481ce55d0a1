package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/pgerr"
)

// Declare is DECLARE CURSOR.
type Declare struct {
	Name         string
	Query        *Statement
	Binary, Hold bool
	// Scroll says that the cursor may move backward. Unless the statement says, one WITH HOLD may.
	Scroll bool
}

// Direction is how a Fetch counts.
type Direction uint8

const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// Fetch is FETCH or MOVE.
type Fetch struct {
	Name      string
	Direction Direction
	Count     int64 // math.MaxInt64 is ALL
	Move      bool
}

// Close is CLOSE. An empty name is ALL.
type Close struct{ Name string }

func (Declare) Tag() string { return "DECLARE CURSOR" }

func (f Fetch) Tag() string {
	if f.Move {
		return "MOVE"
	}
	return "FETCH"
}

func (c Close) Tag() string {
	if c.Name == "" {
		return "CLOSE CURSOR ALL"
	}
	return "CLOSE CURSOR"
}

// Bits of DECLARE's options.
const (
	cursorBinary = 1 << iota
	cursorScroll
	cursorNoScroll
	cursorInsensitive
	cursorAsensitive
	cursorHold
)

func (s *Statement) declare(node *pg.DeclareCursorStmt) (Utility, error) {
	has := func(options int32) bool { return node.Options&options == options }
	switch into := leftmost(node.Query.GetSelectStmt()).IntoClause; {
	case has(cursorScroll | cursorNoScroll):
		return nil, pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case has(cursorInsensitive | cursorAsensitive):
		return nil, pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both ASENSITIVE and INSENSITIVE")
	case into != nil:
		return nil, pgerr.New(pgerr.SyntaxError, "SELECT ... INTO is not allowed here").At(into.Rel.Location)
	}
	return Declare{
		Name: node.Portalname, Query: s.inner(node.Query), Binary: has(cursorBinary), Hold: has(cursorHold),
		Scroll: has(cursorScroll) || has(cursorHold) && !has(cursorNoScroll),
	}, nil
}

var directions = map[pg.FetchDirection]Direction{
	pg.FetchDirection_FETCH_FORWARD: Forward, pg.FetchDirection_FETCH_BACKWARD: Backward,
	pg.FetchDirection_FETCH_ABSOLUTE: Absolute, pg.FetchDirection_FETCH_RELATIVE: Relative,
}

func fetch(node *pg.FetchStmt) Fetch {
	return Fetch{Name: node.Portalname, Direction: directions[node.Direction], Count: node.HowMany, Move: node.Ismove}
}
