package wire

import (
	"github.com/jackc/pgx/v5/pgproto3"
)

// decodeMessage turns a message's SQL and names from the client's encoding into UTF-8. Values are left to the session.
func (c *connection) decodeMessage(message pgproto3.FrontendMessage) error {
	switch m := message.(type) {
	case *pgproto3.Query:
		return c.decode(&m.String)
	case *pgproto3.Parse:
		return c.decode(&m.Name, &m.Query)
	case *pgproto3.Bind:
		return c.decode(&m.DestinationPortal, &m.PreparedStatement)
	case *pgproto3.Execute:
		return c.decode(&m.Portal)
	case *pgproto3.Describe:
		return c.decode(&m.Name)
	case *pgproto3.Close:
		return c.decode(&m.Name)
	default:
		return nil
	}
}

func (c *connection) decode(texts ...*string) error {
	encoding := c.session.Encoding()
	if encoding == nil {
		return nil
	}
	for _, text := range texts {
		decoded, err := encoding.Decode(nil, []byte(*text))
		if err != nil {
			return err
		}
		*text = string(decoded)
	}
	return nil
}
