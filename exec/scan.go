package exec

import (
	"context"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// Scan reads from a source, in as many streams as its query says. Late are its runtime filters: conditions on a
// subquery's result or on another input's join keys, which it waits for and sends to the source.
type Scan struct {
	Query *source.Query
	Late  []*algebra.Expr
}

// KeyList is the values that one input of a join has for a key. It is shared under a Late condition's Definition.
type KeyList struct {
	Ready <-chan struct{} // closed once the rest is set
	// Keys is nil if there are too many to be of use. Fraction is their share of all the values that the key could have.
	Keys     *value.Vector
	Fraction float64
}

func (op *Scan) Open(s *Scope) ([]Stream, error) {
	start := sync.OnceValue(func() source.Scan {
		restrictions := op.restrictions(s)
		scan := s.Readers[op.Query.Source].Scan(op.Query, restrictions)
		if s.Profile != nil {
			op.report(s, scan, restrictions)
		}
		return scan
	})
	streams := make([]Stream, op.Query.Streams)
	for i := range streams {
		streams[i] = func(emit Emit) error {
			if divided, is := start().(source.DividedScan); is {
				return divided.ReadPart(s.Ctx, i, emit)
			}
			return start().Read(s.Ctx, emit)
		}
	}
	return streams, nil
}

func (op *Scan) restrictions(s *Scope) (known []source.Restriction) {
	for _, late := range op.Late {
		one := source.Restriction{Late: late, Condition: late.Args[0], Fraction: late.Value.Float}
		if late.Definition == nil {
			one.Condition = withResults(s, one.Condition)
			if one.Condition != nil {
				known = append(known, one)
			}
			continue
		}
		if probe := late.Definition.Probe; probe != nil {
			if outer, few := Shared[Spool](s, late.Definition).constants(algebra.Types(probe.Spooled), probe.MostRows); few {
				known = append(known, source.Restriction{Late: late, Probe: probe, Outer: outer})
			}
			continue
		}
		list := Shared[KeyList](s, late.Definition)
		if Await(s.Ctx, list.Ready) == nil && list.Keys != nil {
			one.Keys, one.Fraction = list.Keys, list.Fraction
			known = append(known, one)
		}
	}
	return known
}

func (op *Scan) report(s *Scope, scan source.Scan, restrictions []source.Restriction) {
	var lines []Facts
	if fresh := s.Readers[op.Query.Source].Freshness(); fresh.Replica {
		lines = []Facts{{Text("Snapshot", fresh.Snapshot), Time("Replica Lag", fresh.Lag)}}
	} else if fresh.Snapshot != "" {
		lines = []Facts{{Text("Snapshot", fresh.Snapshot)}}
	}
	if divided, is := scan.(source.DividedScan); is {
		wanted, all := divided.Blocks()
		lines = append(lines, Facts{Count("Blocks Read", wanted), Count("Blocks Skipped", all-wanted)})
	}
	keysSent := -1
	for _, one := range restrictions {
		if one.Keys != nil {
			keysSent = max(keysSent, 0) + one.Keys.Len()
		} else if one.Probe != nil {
			keysSent = max(keysSent, 0) + len(one.Outer)
		}
	}
	if keysSent >= 0 {
		lines = append(lines, Facts{Count("Keys Sent", keysSent)})
	}
	s.Profile.Note(op, lines...)
}

// withResults returns e with its subqueries' results written in. If one has failed it returns nil, and leaves the error to
// whichever row needs the result.
func withResults(s *Scope, e *algebra.Expr) *algebra.Expr {
	failed := false
	e = e.Replace(func(part *algebra.Expr) *algebra.Expr {
		if part.Op != algebra.Spooled {
			return nil
		}
		d, err := s.Env.Spooled(part.Definition)
		failed = failed || err != nil
		return algebra.NewConst(part.Type, d)
	})
	if failed {
		return nil
	}
	return e
}

// Await waits for a channel to be closed, or else returns why ctx has ended.
func Await(ctx context.Context, ready <-chan struct{}) error {
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
