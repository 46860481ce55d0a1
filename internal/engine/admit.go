package engine

import (
	"context"
	"slices"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine/admission"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

// shortRows is the most rows that a short statement is expected to scan, in its sources or here.
const shortRows = 50_000

// admit waits until the statement has its memory, and a slot for each connection that it lacks.
func (x *Execution) admit(ctx context.Context) (*admission.Ticket, error) {
	q, c := x.query, x.query.client
	request, err := x.request()
	if err != nil {
		return nil, err
	}
	ticket := c.engine.queue.Enter(request)
	x.onRelease(ticket.Close)
	if ticket.Lack() != (admission.Lack{}) {
		if err := x.await(ctx, ticket); err != nil {
			return nil, err
		}
	}
	if firm := x.firmMemory(); request.Memory < x.minimumMemory() {
		ticket.Grant.OnCredit(request.Memory-firm, func() { q.Stop(c.engine.outOfMemory("The query's operators need more than", c.engine.budget.Limit())) })
	}
	return ticket, nil
}

func (x *Execution) minimumMemory() int64 {
	return x.query.plan.Minimum + x.to.Memory(x.query.plan.Streams)
}

// firmMemory is the part of the minimum that the statement is expected to use, however few rows its operators come to hold.
func (x *Execution) firmMemory() int64 { return x.minimumMemory() - x.query.plan.Deferrable }

func (x *Execution) request() (admission.Request, error) {
	q, c, limit := x.query, x.query.client, x.query.room()
	request := admission.Request{
		Memory: x.minimumMemory(), Short: q.plan.RowsToScan <= shortRows, Local: !slices.ContainsFunc(q.sourceNames(), isExternal),
		Lasting: c.held != nil, Holding: c.Holds(), Activity: x.tracker.activity,
	}
	if firm := x.firmMemory(); firm > limit {
		return request, c.engine.outOfMemory("The query needs at least", firm+c.engine.budget.Limit()-limit)
	} else if request.Memory > limit { // Most operators of so large a plan hold next to nothing.
		request.Memory = max(firm, limit/2)
	}
	for _, name := range q.sourceNames() {
		if allotment := q.allotment(name); allotment != nil {
			request.Connections = append(request.Connections, allotment)
		}
	}
	return request, nil
}

func (e *Engine) outOfMemory(need string, bytes int64) error {
	return pgerr.New(pgerr.OutOfMemory, "out of memory").
		WithDetail("%s %s, and the budget is %s.", need, memory.Format(bytes), memory.Format(e.budget.Limit())).
		WithHint("Raise --memory, or join fewer tables in one statement.")
}

// allotment returns what the query must take a connection from to read a source, or nil if it needs none.
func (q *Query) allotment(name string) *pool.Allotment {
	database, is := q.scanner(name).(source.Database)
	if _, held := q.client.held[name]; !is || held {
		return nil
	}
	return database.Allotment()
}

// await waits for whatever the statement lacks, one thing after another.
func (x *Execution) await(ctx context.Context, ticket *admission.Ticket) error {
	q, c := x.query, x.query.client
	patient, limit := ctx, c.Config().QueueTimeout
	if limit > 0 {
		var cancel context.CancelFunc
		patient, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	for lack := ticket.Lack(); lack != (admission.Lack{}); lack = ticket.Lack() {
		phase, inTheWay := AwaitingMemory, c.holders()
		var refusal error
		timeout := pgerr.New(pgerr.OutOfMemory, "no memory became free within %s", limit).WithHint("Try again later, or raise --memory or --queue-timeout.")
		switch {
		case lack.Turn:
			phase = AwaitingTurn
			timeout = pgerr.New(pgerr.OutOfMemory, "the statement's turn did not come within %s", limit).WithHint("Try again later, or raise --queue-timeout.")
		case lack.Connection != nil:
			names := q.sourceNames()
			name := names[slices.IndexFunc(names, func(name string) bool { return q.allotment(name) == lack.Connection })]
			phase, inTheWay = AwaitingConnection, c.inTheWayOf(func(source string) bool { return source == name })
			timeout = pgerr.New(pgerr.TooManyConnections, "no connection to source %q became free within %s", name, limit).
				WithHint("Try again later, or raise --source-connections or --queue-timeout.")
			if c.holdsConnections() || len(c.holders()) > len(inTheWay) {
				refusal = pgerr.New(pgerr.TooManyConnections, "no connection to source %q is free", name).
					WithHint("End this session's transaction, or raise --source-connections.")
			}
		}
		x.tracker.enter(phase, nil)
		err := await(patient, inTheWay, refusal, func(ctx context.Context) error { return ticket.Wait(ctx, lack) })
		if err != nil && ctx.Err() == nil && patient.Err() != nil {
			return timeout
		} else if err != nil {
			return err
		}
	}
	return nil
}
