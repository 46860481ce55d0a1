package join

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"pgsmj/exec"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// hashedRowSize is what the table adds to each row: an entry, up to four slots, and a short key with its slice.
const hashedRowSize = 16 + 4*4 + 32

// broadcast joins the streams of a large input with a small one. They all probe one chained hash table of its rows.
type broadcast struct {
	scope    *exec.Scope
	spec     Spec
	small    *sample
	probeKey value.Key

	shift   uint
	slots   []int32 // each the first row of a chain, plus one
	entries []entry // by row
	keys    value.SplitKeys

	mu      sync.Mutex
	matched marks // by all the streams that have ended
	running int
}

type entry struct {
	hash uint64
	next int32 // the chain's next row, plus one; 0 ends the chain
}

func newBroadcast(s *exec.Scope, spec Spec, small *sample, key, probeKey value.Key, nullSafe []bool) *broadcast {
	rows := small.rows
	width := bits.Len(uint(2 * rows.Rows))
	j := &broadcast{
		scope: s, spec: spec, small: small, probeKey: probeKey.Hashed(), matched: marks(nil).cleared(rows.Rows),
		shift: uint(64 - width), slots: make([]int32, 1<<width), entries: make([]entry, rows.Rows),
	}
	j.keys = key.Hashed().Encoder().Split(rows)
	blocked := blockedRows(nil, rows, key, nullSafe)
	// Backwards, so that each chain has its rows in the order that they came.
	for row, hash := range slices.Backward(j.keys.Prefixes) {
		if !blocked[row] {
			slot := &j.slots[hash>>j.shift]
			j.entries[row], *slot = entry{hash: hash, next: *slot}, int32(row+1)
		}
	}
	j.keys.Prefixes = nil // The entries have them.
	return j
}

func (j *broadcast) join(streams []exec.Stream) []exec.Stream {
	if j.small.rows.Rows == 0 && j.spec.Streamed.Keep != KeepUnmatched {
		return nil
	}
	j.running = len(streams)
	joined := make([]exec.Stream, len(streams))
	for i, stream := range streams {
		joined[i] = func(emit exec.Emit) error {
			m, err := newMatcher(j.scope, &j.spec, emit)
			if err != nil {
				return err
			}
			m.buffered.start(j.small.rows)
			p := &prober{broadcast: j, matcher: m, encoder: j.probeKey.Encoder()}
			if err := stream(p.probe); err != nil {
				return err
			}
			return j.finish(m)
		}
	}
	return joined
}

// finish pools a stream's marks. The last stream to end then knows which of the small input's rows have matched.
func (j *broadcast) finish(m *matcher) error {
	j.mu.Lock()
	for i, word := range m.buffered.matched {
		j.matched[i] |= word
	}
	j.running--
	last := j.running == 0
	j.mu.Unlock()
	if !last {
		return nil
	}
	defer j.small.release()
	j.slots, j.entries, j.keys = nil, nil, value.SplitKeys{}
	m.streamed.batch, m.buffered.matched = nil, j.matched
	m.finishBuffered(whole(j.small.rows))
	return m.flush()
}

// prober is one stream's state.
type prober struct {
	*broadcast
	*matcher
	encoder   *value.KeyEncoder
	chains    []int32
	probeKeys value.SplitKeys
	hasRests  bool    // whether equal hashes leave anything to compare
	links     []int32 // in place of the entries' next, for markSmall
}

func (p *prober) probe(b *value.Batch) error {
	p.findChains(b)
	p.streamed.start(b)
	switch {
	case p.pairs:
		p.pairAll()
		return p.flush()
	case p.streamed.keep == KeepNone:
		p.markSmall()
	default:
		p.markStreamed()
	}
	p.finishStreamed(whole(b))
	return p.flush()
}

func (p *prober) equal(streamed, small int32) bool {
	return p.entries[small].hash == p.probeKeys.Prefixes[streamed] && (!p.hasRests || p.equalRests(streamed, small))
}

func (p *prober) equalRests(streamed, small int32) bool {
	return bytes.Equal(p.keys.Rest(small), p.probeKeys.Rest(streamed))
}

func (p *prober) pairAll() {
	marks := p.residual == nil && p.buffered.keep != KeepNone
	for row, next := range p.chains {
		s, paired := int32(row), false
		for ; next != 0; next = p.entries[next-1].next {
			if !p.equal(s, next-1) {
				continue
			}
			p.queue(s, next-1)
			paired = true
			if marks {
				p.buffered.mark(next - 1)
			}
		}
		if p.streamed.keep != KeepNone && (!paired || p.residual != nil) {
			p.queue(s, none)
		}
	}
}

// markStreamed finds a match for each streamed row that has one. Those that have none yet try one partner, then two more, and so on.
func (p *prober) markStreamed() {
	p.searching = append(p.searching[:0], value.AllRows(len(p.chains))...)
	for width := 1; len(p.searching) > 0 && p.err == nil; width *= 2 {
		for _, s := range p.searching {
			for tried := 0; tried < width && p.chains[s] != 0; p.chains[s] = p.entries[p.chains[s]-1].next {
				if at := p.chains[s] - 1; p.equal(s, at) {
					p.cross(span{s, s + 1}, span{at, at + 1})
					tried++
				}
			}
		}
		p.err = p.flush()
		p.searching = slices.DeleteFunc(p.searching, func(s int32) bool { return p.chains[s] == 0 || p.streamed.hasMatched(s) })
	}
}

// markSmall marks the small input's rows that match. It takes those out of this stream's chains, so that a common key costs little.
func (p *prober) markSmall() {
	if p.links == nil {
		p.links = lists.Map(p.entries, func(e entry) int32 { return e.next })
	}
	for row := range p.chains {
		s := int32(row)
		for link := &p.chains[s]; *link != 0; {
			at := *link - 1
			if link != &p.chains[s] && p.buffered.hasMatched(at) {
				*link = p.links[at]
				continue
			}
			if p.equal(s, at) {
				p.cross(span{s, s + 1}, span{at, at + 1})
			}
			link = &p.links[at]
		}
	}
}

// findChains looks all of a batch's rows up before any is followed, so that the misses in the CPU's cache overlap.
func (p *prober) findChains(b *value.Batch) {
	p.probeKeys = p.encoder.Split(b)
	p.hasRests = p.keys.Rests != nil || p.probeKeys.Rests != nil
	p.chains = slices.Grow(p.chains[:0], b.Rows)[:b.Rows]
	for row, hash := range p.probeKeys.Prefixes {
		p.chains[row] = p.slots[hash>>p.shift]
	}
}
