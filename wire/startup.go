package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/server/settings"
)

// The codes that a first packet may have in place of a protocol version.
const (
	cancelRequestCode = 1234<<16 | 5678
	sslRequestCode    = 1234<<16 | 5679
	gssRequestCode    = 1234<<16 | 5680
)

// errNoSession ends a connection that has done all that it came for.
var errNoSession = errors.New("no session was asked for")

var errSlowLogin = pgerr.New(pgerr.QueryCanceled, "canceling authentication due to timeout")

// login is what a start-up packet asks for.
type login struct {
	user, database string
	settings       []settings.Assignment
	extensions     []string // of the protocol; pgsmj has none
}

// negotiate reads packets until one asks for a session. pgproto3 cannot, as it refuses unknown minor versions.
func (c *connection) negotiate(ctx context.Context) (*login, error) {
	var answered []uint32
	for {
		packet, err := c.in.receivePacket(ctx)
		if err != nil {
			return nil, err
		}
		if len(packet) < 4 {
			return nil, fmt.Errorf("%w: invalid length of startup packet", errClientGone)
		}
		code, body := binary.BigEndian.Uint32(packet), packet[4:]
		switch {
		case code == cancelRequestCode:
			if len(body) == 8 {
				c.server.engine.Cancel(int32(binary.BigEndian.Uint32(body)), body[4:])
			}
			return nil, errNoSession
		case (code == sslRequestCode || code == gssRequestCode) && !slices.Contains(answered, code) && c.out.encrypter == nil:
			answered = append(answered, code)
			if err := c.answerEncryption(ctx, code); err != nil {
				return nil, err
			}
		case code>>16 != 3:
			return nil, pgerr.New(pgerr.FeatureNotSupported,
				"unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", code>>16, code&0xffff)
		default:
			request, err := parseLogin(string(body))
			if err == nil && (code != pgproto3.ProtocolVersion30 || len(request.extensions) > 0) {
				c.out.send(&pgproto3.NegotiateProtocolVersion{
					NewestMinorProtocol: pgproto3.ProtocolVersion30, // the whole version, despite the field's name
					UnrecognizedOptions: request.extensions,
				})
			}
			return request, err
		}
	}
}

func (c *connection) answerEncryption(ctx context.Context, code uint32) error {
	request, accepted := "GSSAPI encryption", false
	if code == sslRequestCode {
		request, accepted = "SSL", c.config.Certificate != nil
	}
	switch err := c.out.flush(ctx, []byte{map[bool]byte{true: 'S', false: 'N'}[accepted]}); {
	case err != nil:
		return err
	case c.in.buffered.Buffered() > 0:
		return pgerr.New(pgerr.ProtocolViolation, "received unencrypted data after %s request", request)
	case accepted:
		return c.startTLS(ctx)
	}
	return nil
}

// parseLogin reads names and values that each end in a zero byte, and one more zero byte after them.
func parseLogin(body string) (*login, error) {
	var request login
	var options string
	for body != "\x00" {
		name, rest, _ := strings.Cut(body, "\x00")
		text, rest, complete := strings.Cut(rest, "\x00")
		if name == "" || !complete {
			return nil, pgerr.New(pgerr.ProtocolViolation,
				"invalid startup packet layout: expected terminator as last byte")
		}
		body = rest
		if name != "application_name" { // which is escaped instead
			if err := value.CheckUTF8([]byte(name + text)); err != nil {
				return nil, err
			}
		}
		switch {
		case name == "user":
			request.user = string(value.TruncateName([]byte(text)))
		case name == "database":
			request.database = string(value.TruncateName([]byte(text)))
		case name == "options":
			options = text
		case name == "replication":
			if !slices.Contains([]string{"false", "off", "no", "0"}, strings.ToLower(text)) {
				return nil, pgerr.Unsupported("replication connections")
			}
		case strings.HasPrefix(name, "_pq_."):
			request.extensions = append(request.extensions, name)
		default:
			request.settings = append(request.settings, settings.Assignment{Name: name, Value: text})
		}
	}
	if request.user == "" {
		return nil, pgerr.New(pgerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	request.database = cmp.Or(request.database, request.user)
	switches, err := parseOptions(options)
	request.settings = append(switches, request.settings...)
	return &request, err
}

// parseOptions reads a server's command line that holds -c name=value or --name=value.
func parseOptions(options string) ([]settings.Assignment, error) {
	var assignments []settings.Assignment
	for words := splitOptions(options); len(words) > 0; words = words[1:] {
		var spelling, assignment string
		switch word := words[0]; {
		case word == "-c" && len(words) > 1:
			words = words[1:]
			spelling, assignment = "-c ", words[0]
		case len(word) > 2 && word[:2] == "-c":
			spelling, assignment = "-c ", word[2:]
		case len(word) > 2 && word[:2] == "--":
			spelling, assignment = "--", word[2:]
		default:
			return nil, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", word)
		}
		name, text, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, pgerr.New(pgerr.SyntaxError, "%s%s requires a value", spelling, assignment)
		}
		assignments = append(assignments, settings.Assignment{Name: strings.ReplaceAll(name, "-", "_"), Value: text})
	}
	return assignments, nil
}

// splitOptions splits at white space. A backslash makes the next character an ordinary one.
func splitOptions(options string) []string {
	var words []string
	var word []rune
	escaped := false
	for _, r := range options {
		switch {
		case escaped || r != '\\' && !strings.ContainsRune(" \t\n\r\f\v", r):
			word, escaped = append(word, r), false
		case r == '\\':
			escaped = true
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}
