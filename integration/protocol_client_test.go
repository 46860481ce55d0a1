package integration

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// The protocol tests speak through pgproto3/v2, a codec that the server does not use.

const protocolTables = `
	CREATE TABLE item (id int PRIMARY KEY, label varchar(20), price numeric(8, 2));
	INSERT INTO item SELECT i, 'item ' || i, i / 4.0 FROM generate_series(1, 5000) i;
	CREATE VIEW slow AS SELECT pg_sleep(600)::text AS nothing;
	CREATE VIEW endless AS SELECT generate_series(1, 2000000000) AS i`

// serverPair is pgsmj and a PostgreSQL that must behave alike.
type serverPair struct {
	*proxy
	ours, theirs string // URLs
}

func startServerPair(t *testing.T) serverPair {
	t.Helper()
	data := newDataSet(t, dataSetup{a: protocolTables})
	p := startProxy(t, data, defaultBudget)
	return serverPair{proxy: p, ours: p.url(), theirs: pgtest.Cluster(t).URL(data.reference)}
}

// agree fails unless observe sees the same of both servers.
func (s serverPair) agree(t *testing.T, observe func(url string) []string) {
	t.Helper()
	want, got := observe(s.theirs), observe(s.ours)
	if len(want) == 0 {
		t.Fatal("the case is at fault: PostgreSQL gives nothing to compare")
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same < max(len(got), len(want)) {
		t.Errorf("after%s\ngot%s\nwant%s", listed(want[max(same-6, 0):same]), listed(got[same:]), listed(want[same:]))
	}
}

func protocolConfig(t *testing.T, url string) *pgconn.Config {
	t.Helper()
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	clear(config.RuntimeParams) // from the developer's PGTZ and PGOPTIONS
	return config
}

// rawClient is a connection that has logged in.
type rawClient struct {
	t        *testing.T
	conn     net.Conn
	frontend *pgproto3.Frontend
	login    *pgconn.HijackedConn
	wording  bool // replies include the text of errors
}

func dialRaw(t *testing.T, url string) *rawClient {
	t.Helper()
	conn, err := pgconn.ConnectConfig(t.Context(), protocolConfig(t, url))
	if err != nil {
		t.Fatal(err)
	}
	login, err := conn.Hijack()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = login.Conn.Close() })
	_ = login.Conn.SetDeadline(time.Now().Add(patience))
	frontend := pgproto3.NewFrontend(pgproto3.NewChunkReader(login.Conn), login.Conn)
	return &rawClient{t: t, conn: login.Conn, frontend: frontend, login: login}
}

// send writes messages all at once.
func (c *rawClient) send(messages ...frames) {
	c.t.Helper()
	if _, err := c.conn.Write(slices.Concat(messages...)); err != nil {
		c.t.Fatal(err)
	}
}

// repliesThrough describes the replies up to the first that starts with last, or else to the end of the connection.
func (c *rawClient) repliesThrough(last string) (replies []string) {
	for {
		message, err := c.frontend.Receive()
		if err != nil {
			return append(replies, endOfConnection(c.t, err))
		}
		reply := c.describe(message)
		replies = append(replies, reply)
		switch start := len(replies) - 1; message.(type) {
		case *pgproto3.ErrorResponse: // how many rows get out before an error depends on the plan
			for start > 0 && strings.HasPrefix(replies[start-1], "DataRow") {
				start--
			}
			replies = append(replies[:start], reply)
		case *pgproto3.ParameterStatus: // these come in no set order
			for start > 0 && strings.HasPrefix(replies[start-1], "ParameterStatus") {
				start--
			}
			slices.Sort(replies[start:])
		}
		if strings.HasPrefix(reply, last) {
			return replies
		}
	}
}

func endOfConnection(t *testing.T, err error) string {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the server has stopped answering")
	}
	return "closed"
}

func (c *rawClient) describe(message pgproto3.BackendMessage) string {
	switch m := message.(type) {
	case *pgproto3.ErrorResponse:
		return "Error " + c.describeError(m)
	case *pgproto3.NoticeResponse:
		return "Notice " + c.describeError((*pgproto3.ErrorResponse)(m))
	case *pgproto3.RowDescription:
		line := "RowDescription"
		for _, f := range m.Fields {
			line += fmt.Sprintf(" (%s, of a table %t, column %d, type %d, size %d, typmod %d, format %d)",
				f.Name, f.TableOID != 0, f.TableAttributeNumber, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format)
		}
		return line
	case *pgproto3.DataRow:
		line := "DataRow"
		for _, field := range m.Values {
			if field == nil {
				line += " NULL"
			} else {
				line += fmt.Sprintf(" %q", field)
			}
		}
		return line
	case *pgproto3.CopyData:
		return fmt.Sprintf("CopyData %q", m.Data)
	case *pgproto3.CommandComplete:
		return "CommandComplete " + string(m.CommandTag)
	case *pgproto3.ReadyForQuery:
		return "ReadyForQuery " + string(m.TxStatus)
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T %+[1]v", m), "*pgproto3.")
	}
}

func (c *rawClient) describeError(e *pgproto3.ErrorResponse) string {
	line := fmt.Sprintf("%s %s at %d", cmp.Or(e.SeverityUnlocalized, e.Severity), e.Code, e.Position)
	if c.wording {
		line += ": " + e.Message
		if strings.HasPrefix(e.Where, "COPY") {
			line += " in " + e.Where
		}
	}
	return line
}

// exchanges are conversations by name. Each is sent in one piece, on a connection of its own.
type exchanges map[string][]frames

const (
	sameWording = true
	anyWording  = false
)

// compare fails unless the servers reply alike to each exchange.
func (s serverPair) compare(t *testing.T, wording bool, all exchanges) {
	for name, messages := range all {
		t.Run(name, func(t *testing.T) {
			s.agree(t, func(url string) []string {
				client := dialRaw(t, url)
				client.wording = wording
				client.send(slices.Concat(messages...), encoded(&pgproto3.Terminate{}))
				return client.repliesThrough("closed")
			})
			s.checkNothingLeft(t)
		})
	}
}

// frames is one or more encoded messages.
type frames []byte

func encoded(message pgproto3.FrontendMessage) frames {
	data, err := message.Encode(nil)
	if err != nil {
		panic(err)
	}
	return data
}

var syncFrame, flushFrame = encoded(&pgproto3.Sync{}), encoded(&pgproto3.Flush{})

// simple is a Query message for each text.
func simple(texts ...string) (all frames) {
	for _, sql := range texts {
		all = append(all, encoded(&pgproto3.Query{String: sql})...)
	}
	return all
}

func parseFrame(name, sql string, types ...uint32) frames {
	return encoded(&pgproto3.Parse{Name: name, Query: sql, ParameterOIDs: types})
}

// bindFrame binds text arguments, and asks for text.
func bindFrame(portal, statement string, arguments ...string) frames {
	message := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, argument := range arguments {
		message.Parameters = append(message.Parameters, []byte(argument))
	}
	return encoded(message)
}

func describeFrame(kind byte, name string) frames {
	return encoded(&pgproto3.Describe{ObjectType: kind, Name: name})
}

func closeFrame(kind byte, name string) frames {
	return encoded(&pgproto3.Close{ObjectType: kind, Name: name})
}

func executeFrame(portal string, limit uint32) frames {
	return encoded(&pgproto3.Execute{Portal: portal, MaxRows: limit})
}

// extended runs a statement through the unnamed statement and portal, with no Sync.
func extended(sql string, arguments ...string) frames {
	return slices.Concat(parseFrame("", sql), describeFrame('S', ""),
		bindFrame("", "", arguments...), describeFrame('P', ""), executeFrame("", 0))
}

// opened opens a portal on a statement of the same name.
func opened(name, sql string) frames {
	return slices.Concat(parseFrame(name, sql), bindFrame(name, name))
}
