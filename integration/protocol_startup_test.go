package integration

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// dialSocket connects to a server, and sends nothing.
func dialSocket(t *testing.T, url string) net.Conn {
	t.Helper()
	config := protocolConfig(t, url)
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func startupPacket(major, minor uint32, body string) []byte {
	packet := binary.BigEndian.AppendUint32(nil, uint32(8+len(body)))
	return append(binary.BigEndian.AppendUint32(packet, major<<16|minor), body...)
}

// startupReplies reads as far as authentication, where the servers part ways. pgproto3/v2 cannot frame these, as it
// knows no NegotiateProtocolVersion.
func startupReplies(t *testing.T, conn net.Conn) (replies []string) {
	for {
		var header struct {
			Kind   byte
			Length uint32
		}
		if err := binary.Read(conn, binary.BigEndian, &header); err != nil {
			return append(replies, endOfConnection(t, err))
		}
		body := make([]byte, header.Length-4)
		if _, err := io.ReadFull(conn, body); err != nil {
			t.Fatal(err)
		}
		var refusal pgproto3.ErrorResponse
		switch {
		case header.Kind == 'R':
			return append(replies, "authentication")
		case header.Kind == 'E' && refusal.Decode(body) == nil:
			replies = append(replies, refusal.Severity+" "+refusal.Code)
		default:
			replies = append(replies, fmt.Sprintf("%c %q", header.Kind, body))
		}
	}
}

func TestProtocolStartupPackets(t *testing.T) {
	const login = "user\x00postgres\x00"
	servers := startServerPair(t)
	ssl, gss := startupPacket(1234, 5679, ""), startupPacket(1234, 5680, "")
	for name, packets := range map[string][][]byte{
		"plain":                {startupPacket(3, 0, login+"\x00")},
		"encryption declined":  {ssl, startupPacket(3, 0, login+"\x00")},
		"encryption twice":     {ssl, ssl},
		"newer minor version":  {startupPacket(3, 9999, login+"\x00")},
		"protocol extensions":  {startupPacket(3, 0, login+"_pq_.a\x001\x00_pq_.b\x00\x00\x00")},
		"newer major version":  {startupPacket(4, 0, login+"\x00")},
		"no user":              {startupPacket(3, 0, "database\x00postgres\x00\x00")},
		"no terminator":        {startupPacket(3, 0, login)},
		"a name with no value": {startupPacket(3, 0, login+"database\x00")},
		"too short":            {{0, 0, 0, 4}},
		"too long":             {{0, 1, 0, 0}},
		"cancel of no one":     {startupPacket(1234, 5678, "\x7f\xff\xff\xffkey!")},
	} {
		t.Run(name, func(t *testing.T) {
			servers.agree(t, func(url string) (replies []string) {
				conn := dialSocket(t, url)
				for _, request := range packets[:len(packets)-1] {
					replies = append(replies, requestEncryption(t, conn, request))
				}
				_, _ = conn.Write(packets[len(packets)-1]) // a failure shows in the replies
				return append(replies, startupReplies(t, conn)...)
			})
		})
	}

	// PostgreSQL's answers to these depend on how it was built.
	t.Run("GSSAPI, then plaintext behind an SSL request", func(t *testing.T) {
		conn := dialSocket(t, servers.ours)
		got := []string{requestEncryption(t, conn, gss), requestEncryption(t, conn, slices.Concat(ssl, []byte("early")))}
		got = append(got, startupReplies(t, conn)...)
		if !slices.Equal(got, []string{"N", "N", "FATAL 08P01", "closed"}) {
			t.Errorf("got %q", got)
		}
	})
}

func requestEncryption(t *testing.T, conn net.Conn, request []byte) string {
	t.Helper()
	answer := make([]byte, 1)
	if _, err := conn.Write(request); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Read(answer); err != nil {
		t.Fatal(err)
	}
	return string(answer)
}

func TestProtocolStartupSettings(t *testing.T) {
	servers := startServerPair(t)
	for name, parameters := range map[string]map[string]string{
		"as drivers send them": {"TimeZone": "asia/tokyo", "DateStyle": "ISO", "extra_float_digits": "2",
			"client_encoding": "'utf-8'", "search_path": "B, a", "ssl_renegotiation_limit": "0", "app.x": "1"},
		"options": {"options": `-c search_path=a,\ b  -cwork_mem=1024 --extra-float-digits=3 -c TimeZone=1 -c app.x=\\`,
			"timezone": "2"},
		"unknown setting":      {"nonesuch": "1"},
		"invalid value":        {"DateStyle": "soon"},
		"fixed setting":        {"server_version": "1"},
		"option with no value": {"options": "-c work_mem"},
		"stray option":         {"options": "work_mem=1024"},
	} {
		t.Run(name, func(t *testing.T) {
			servers.agree(t, func(url string) (seen []string) {
				config := protocolConfig(t, url)
				config.RuntimeParams = parameters
				conn, err := pgconn.ConnectConfig(t.Context(), config)
				if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
					return []string{refusal.Error()}
				} else if err != nil {
					t.Fatal(err)
				}
				defer func() { _ = conn.Close(t.Context()) }()
				pgtest.Exec(t, conn, "SET TimeZone = 9; SET work_mem = 99; RESET ALL")
				for _, setting := range []string{"DateStyle", "extra_float_digits", "search_path", "work_mem", "app.x"} {
					seen = append(seen, pgtest.Query(t, conn, "SHOW "+setting)[0][0])
				}
				return append(seen, conn.ParameterStatus("TimeZone"), conn.ParameterStatus("client_encoding"))
			})
		})
	}

	t.Run("reported", func(t *testing.T) {
		servers.agree(t, func(url string) (seen []string) {
			statuses := dialRaw(t, url).login.ParameterStatuses
			if pgtest.Cluster(t).Version() != 17 { // where the set is a little different
				delete(statuses, "scram_iterations")
				delete(statuses, "search_path")
			}
			for _, name := range slices.Sorted(maps.Keys(statuses)) {
				if !slices.Contains([]string{"server_version", "session_authorization", "is_superuser"}, name) {
					name += " " + statuses[name]
				}
				seen = append(seen, name)
			}
			return seen
		})
	})
}
