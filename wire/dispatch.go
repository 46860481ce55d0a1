package wire

import (
	"context"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/server/session"
)

// dispatch has the session act on a message, and sends the replies that mean success.
func (c *connection) dispatch(ctx context.Context, message pgproto3.FrontendMessage) error {
	if err := c.decodeMessage(message); err != nil {
		return err
	}
	switch m := message.(type) {
	case *pgproto3.Query:
		return c.stoppably(ctx, func(ctx context.Context) error { return c.session.Query(ctx, m.String) })
	case *pgproto3.Parse:
		return c.stoppably(ctx, func(ctx context.Context) error { return c.parse(ctx, m) })
	case *pgproto3.Bind:
		return c.stoppably(ctx, func(ctx context.Context) error { return c.bind(ctx, m) })
	case *pgproto3.Execute:
		limit := int(int32(m.MaxRows))
		return c.stoppably(ctx, func(ctx context.Context) error { return c.session.Execute(ctx, m.Portal, limit) })
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Close:
		return c.close(m)
	case *pgproto3.Sync:
		return c.session.Sync()
	case *pgproto3.Flush:
		return nil
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		return nil // the protocol allows these after a COPY has failed
	case *pgproto3.FunctionCall:
		return pgerr.Unsupported("the function call message")
	default:
		return errMalformed
	}
}

// stoppably runs work that may take long, under a context that a cancel request or the client's leaving ends.
func (c *connection) stoppably(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := c.session.Backend().Cancelable(ctx)
	defer stop(nil)
	return c.socket.watch(stop, func() error { return work(ctx) })
}

func (c *connection) parse(ctx context.Context, m *pgproto3.Parse) error {
	if err := c.session.Parse(ctx, m.Name, m.Query, convertOIDs[value.OID](m.ParameterOIDs)); err != nil {
		return err
	}
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *connection) bind(ctx context.Context, m *pgproto3.Bind) error {
	if err := c.session.Bind(ctx, session.Binding{
		Portal:          m.DestinationPortal,
		Statement:       m.PreparedStatement,
		Arguments:       m.Parameters,
		ArgumentFormats: m.ParameterFormatCodes,
		ResultFormats:   m.ResultFormatCodes,
	}); err != nil {
		return err
	}
	c.out.send(&pgproto3.BindComplete{})
	return nil
}

func (c *connection) describe(m *pgproto3.Describe) (err error) {
	var description session.Description
	switch m.ObjectType {
	case 'S':
		description, err = c.session.DescribeStatement(m.Name)
		if err != nil {
			return err
		}
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: convertOIDs[uint32](description.Params)})
	case 'P':
		description, err = c.session.DescribePortal(m.Name)
		if err != nil {
			return err
		}
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	if description.ReturnsRows {
		return c.out.describeRows(description.Columns, description.Binary)
	}
	c.out.send(&pgproto3.NoData{})
	return nil
}

func (c *connection) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		c.session.CloseStatement(m.Name)
	case 'P':
		c.session.ClosePortal(m.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}

func convertOIDs[To, From ~uint32](from []From) []To {
	to := make([]To, len(from))
	for i, oid := range from {
		to[i] = To(oid)
	}
	return to
}
