package sorter

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

// Merger reads several sorted runs as one. Key and Payload are the current record's, valid until the next call of Next.
//
// It is a tree of losers. Each inner node remembers the run that lost the match there, so when the winner moves to its
// next record, one comparison per level on its way up finds the new winner:
//
//	winner: A=3         A moves on to 8. It loses to B=5 at the lower node and stays there;
//	      [C=4]         B goes up, loses to C=4 and stays there; C is the winner.
//	  [B=5]   [D=9]
//	  A   B   C   D
//
// Nodes hold their keys' prefixes, so most matches touch nothing but the tree.
type Merger struct {
	Key, Payload []byte

	compare func(a, b []byte) int
	readers []*spillstore.Reader // nil once exhausted
	records int64                // of the runs
	nodes   []contender          // the winner, then the inner nodes as a heap; reader i is leaf len(readers)+i
	deep    bool                 // a key has been met that its prefix does not decide
	err     error
	done    func() // called at the end of the records
}

type contender struct {
	prefix uint64
	reader uint64
}

func newMerger(compare func(a, b []byte) int, partition int, lists ...[]*run) *Merger {
	m := &Merger{compare: compare}
	for _, runs := range lists {
		for _, r := range runs {
			if part := r.parts[partition]; part.Records() > 0 {
				m.readers = append(m.readers, part.Reader())
				m.records += part.Records()
			}
		}
	}
	return m
}

// divide has each of so many goroutines merge a share of the runs, which leaves the merger few comparisons to make itself.
func (m *Merger) divide(s *exec.Scope, shares int) {
	runs := m.readers
	m.readers = nil
	for share := range slices.Chunk(runs, (len(runs)+shares-1)/shares) {
		part := &Merger{compare: m.compare, readers: share}
		m.readers = append(m.readers, startFeed(s, func(f *feed) error {
			for part.Next() {
				if err := f.add(part.Key, part.Payload); err != nil {
					return err
				}
			}
			return part.Err()
		}))
	}
}

// Next moves to the next record. It reports false at the end, or on a failure that Err then returns.
func (m *Merger) Next() bool {
	switch {
	case m.nodes != nil:
		m.replay(m.advance(m.nodes[0].reader))
	case len(m.readers) > 0:
		m.nodes = make([]contender, len(m.readers))
		m.nodes[0] = m.play(1)
	default:
		return m.finish()
	}
	winner := m.readers[m.nodes[0].reader]
	if winner == nil || m.err != nil {
		return m.finish()
	}
	m.Key, m.Payload = winner.Key, winner.Payload
	return true
}

// Err returns what stopped Next, if not the end of the records.
func (m *Merger) Err() error { return m.err }

func (m *Merger) finish() bool {
	if m.done != nil {
		m.done()
	}
	*m = Merger{err: m.err}
	return false
}

func (m *Merger) advance(index uint64) contender {
	reader := m.readers[index]
	if !reader.Next() {
		m.readers[index] = nil
		if m.err == nil {
			m.err = reader.Err()
		}
		return contender{prefix: math.MaxUint64, reader: index}
	}
	m.deep = m.deep || len(reader.Key) >= 8 || m.compare != nil
	if m.compare != nil {
		return contender{reader: index} // Every match is then a tie, for the comparator to break.
	}
	return contender{prefix: value.Prefix(reader.Key), reader: index}
}

// play fills the subtree at node, and returns its winner.
func (m *Merger) play(node int) contender {
	if node >= len(m.nodes) {
		return m.advance(uint64(node - len(m.nodes)))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.breakTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.nodes[node] = loser
	return winner
}

func (m *Merger) replay(rising contender) {
	nodes := m.nodes
	for node := (len(nodes) + int(rising.reader)) / 2; node > 0; node /= 2 {
		waiting := nodes[node]
		_, swap := bits.Sub64(waiting.prefix, rising.prefix, 0)
		if m.deep && waiting.prefix == rising.prefix && m.breakTie(waiting, rising) {
			swap = 1
		}
		// Who wins is a coin toss, so swapping by mask beats a branch that the CPU would often mispredict.
		prefix, reader := (waiting.prefix^rising.prefix)&-swap, (waiting.reader^rising.reader)&-swap
		nodes[node] = contender{waiting.prefix ^ prefix, waiting.reader ^ reader}
		rising = contender{rising.prefix ^ prefix, rising.reader ^ reader}
	}
	nodes[0] = rising
}

// breakTie reports whether a comes strictly before b, which has the same prefix.
func (m *Merger) breakTie(a, b contender) bool {
	x, y := m.readers[a.reader], m.readers[b.reader]
	switch {
	case x == nil || y == nil:
		return x != nil
	case m.compare != nil:
		return m.compare(x.Key, y.Key) < 0
	}
	return len(x.Key) > 8 && bytes.Compare(x.Key, y.Key) < 0
}
