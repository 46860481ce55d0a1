package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

// poolerPatience is how long a call waits for a pooler to find it a server, while its own statement may be holding the last.
const poolerPatience = 500 * time.Millisecond

var (
	errStarved = errors.New("the pooler has no server free")
	errEnded   = errors.New("the statement's transaction has ended")
)

// request is a statement with binary parameters. each must not wait for anything: that is what makes it safe to queue for the
// reserve connection.
type request struct {
	sql     string
	params  [][]byte
	formats []int16
	each    func(fields [][]byte) error
}

// call runs a request in a read-only transaction of its own or, if a pooler has no server for that, in the caller's.
func (s *Source) call(ctx context.Context, caller *source.Delegator, q request) error {
	err := s.callOnce(ctx, caller, q)
	if s.learnsZone(ctx, caller.Settings.Zone, err) {
		return s.callOnce(ctx, caller, q)
	}
	return err
}

func (s *Source) callOnce(ctx context.Context, caller *source.Delegator, q request) error {
	r, reading := caller.Readers[s.name].(*reader)
	if reading && !r.starved.Load() {
		err := s.callApart(ctx, caller, q, poolerPatience)
		if !errors.Is(err, errStarved) {
			return s.translate(ctx, err)
		}
		r.starved.Store(true)
	}
	if reading {
		if err := r.callWithin(ctx, q); !errors.Is(err, errEnded) {
			return s.translate(ctx, err)
		}
	}
	err := s.callApart(ctx, caller, q, caller.Patience)
	if errors.Is(err, errStarved) {
		err = pgerr.New(pgerr.TooManyConnections, "the pooler of source %q has no server free", s.name).
			WithHint("End this session's transaction, or raise the pool's size.")
	}
	return s.translate(ctx, err)
}

// callApart takes one round trip, unless it has a patience and the connection may go through a pooler.
func (s *Source) callApart(ctx context.Context, caller *source.Delegator, q request, patience time.Duration) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	from := s.pool
	c, err := from.Take(ctx)
	if errors.Is(err, pool.ErrBusy) {
		from = s.reserve
		c, err = from.Fill(ctx, pool.Slot{})
	}
	if err != nil {
		return err
	}
	defer from.Put(c)

	preamble := "BEGIN READ ONLY;" + s.setCommands(caller.Settings, caller.LockTimeout) + catalogFirst
	if patience > 0 && !c.direct {
		patient, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err := c.probe(patient, preamble)
		if err != nil && patient.Err() != nil {
			return errStarved
		}
		if err != nil {
			return err
		}
		preamble = ""
	}
	c.sendRequest(preamble, q)
	c.Frontend().SendQuery(&pgproto3.Query{String: "ROLLBACK"})
	return c.receive(ctx, 3, q.take)
}

// callWithin runs a request on one of the reader's connections. A scan that is waiting for the answer drains to free one.
// It fails with errEnded once the statement's last read has given the pooler its server back.
func (r *reader) callWithin(ctx context.Context, q request) error {
	retained := r.retain()
	if retained {
		defer r.release()
	} else if r.Alone {
		return errEnded
	}
	c, err := r.snapshot.Await(ctx, r.extras.idle, nil)
	if err != nil {
		return err
	}
	defer r.giveBack(c)
	if c.ended {
		return errEnded
	}
	c.sendRequest(c.resumption(r.settings), q)
	err = c.receive(ctx, 2, q.take)
	c.failed = err != nil
	return err
}

// sendRequest queues a script that returns no rows, and then a request. Each is answered by a ReadyForQuery.
func (c *conn) sendRequest(script string, q request) {
	out := c.Frontend()
	out.SendQuery(&pgproto3.Query{String: script})
	out.SendParse(&pgproto3.Parse{Query: q.sql})
	out.SendBind(&pgproto3.Bind{ParameterFormatCodes: []int16{pgproto3.BinaryFormat}, Parameters: q.params, ResultFormatCodes: q.formats})
	out.SendExecute(&pgproto3.Execute{})
	out.SendSync(&pgproto3.Sync{})
}

// take passes the rows of a response to each.
func (q request) take(message pgproto3.BackendMessage, _ int) error {
	if row, is := message.(*pgproto3.DataRow); is {
		return q.each(row.Values)
	}
	return nil
}
