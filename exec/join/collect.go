package join

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

const (
	// A list is given up once it has this fraction of all possible keys, or this many, since it would save the source less than
	// it costs. A short one costs nothing, and the number of possible keys may be a bad guess.
	maxFraction     = 0.5
	maxKeys         = 500_000
	fewKeys         = 1000
	keyOverhead     = 96 // in a map, and then in a vector
	integerOverhead = 40 // with what sorting it takes

	// A Bloom filter is sized for bloomBits per expected key, and given up at fullBloomBits, where a third of absent keys pass.
	bloomBits     = 16
	fullBloomBits = 3
	minBloomWords = 1 << 10
)

// Collect passes one input of a join through, and makes runtime filters of its keys for the other input: a list of each key
// column's values, which scans send to their sources, and a Bloom filter of whole keys, which a BloomFilter applies. It spills
// nothing, and gives up a filter that outgrows memory.
//
// It must be opened before them, and read to its end whatever they do, since they wait for it.
type Collect struct {
	Input exec.Operator
	Lists []List
	// Bloom is the hashed key to make a filter of, if any, and Rows how many there may be.
	Bloom value.Key
	Rows  float64
}

// List asks for the distinct values of a column, as the given type.
type List struct {
	Definition *algebra.Definition
	Column     int
	Type       *value.Type
	Domain     float64 // how many values the key could have
}

// collection is a Collect at run time.
type collection struct {
	op      *Collect
	scope   *exec.Scope
	running atomic.Int32

	bloom      atomic.Pointer[bloom]
	bloomReady chan struct{}
	closeBloom func()

	mu    sync.Mutex
	meter memory.Meter
	size  int64
	lists []*keySet
}

// keySet is a list being collected.
type keySet struct {
	List
	exec.KeyList
	ready chan struct{}
	done  bool
	// Integers are collected with their repeats, which a sort takes out each time that they have doubled. Others are packed.
	integers []int64
	distinct int // how many of the keys are known to be
	packed   map[string]struct{}
}

func (op *Collect) Open(s *exec.Scope) ([]exec.Stream, error) {
	c := exec.Share(s, op, &collection{op: op, scope: s, bloomReady: make(chan struct{}), meter: memory.Meter{Account: s.Grant.Account(0)}})
	c.closeBloom = sync.OnceFunc(func() { close(c.bloomReady) })
	s.Defer(c.meter.Account.Close)
	for _, list := range op.Lists {
		set := &keySet{List: list, ready: make(chan struct{}), packed: map[string]struct{}{}}
		set.Ready = set.ready
		c.lists = append(c.lists, set)
		exec.Share(s, list.Definition, &set.KeyList)
	}
	words := max(minBloomWords, 1<<bits.Len64(uint64(min(op.Rows*bloomBits, float64(s.Share)*4))/64))
	if op.Bloom != nil && c.meter.Fits(int64(8*words)) {
		c.size = int64(8 * words)
		c.bloom.Store(&bloom{words: make([]atomic.Uint64, words)})
	} else {
		c.closeBloom()
	}
	streams, err := s.Open(op.Input)
	c.running.Store(int32(len(streams)))
	for i, stream := range streams {
		streams[i] = func(emit exec.Emit) error {
			encoder := op.Bloom.Encoder()
			err := stream(func(b *value.Batch) error {
				c.add(b, encoder)
				return emit(b)
			})
			if err == nil && c.running.Add(-1) == 0 {
				c.publish()
			}
			return err
		}
	}
	return streams, err
}

func (c *collection) add(b *value.Batch, encoder *value.KeyEncoder) {
	if filter := c.bloom.Load(); filter != nil {
		filter.add(encoder.Split(b).Prefixes)
		if filter.full() {
			c.dropBloom()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, set := range c.lists {
		if set.done {
			continue
		}
		if data, _ := b.Columns[set.Column].Size(); data >= memory.Large { // It would not be worth its copies.
			set.finish()
			continue
		}
		c.size += set.add(b.Columns[set.Column])
		if set.isUseless() || c.size > max(c.scope.Share, memory.MeterStep)*2 || !c.meter.Fits(c.size) {
			set.finish()
		}
	}
}

// add collects a column's keys, and returns the memory that this took.
func (set *keySet) add(v *value.Vector) (size int64) {
	if v.Type.Layout == value.IntLayout {
		return set.addIntegers(v)
	}
	var packed []byte
	for row, null := range v.Nulls {
		packed = value.AppendRow(packed[:0], []*value.Vector{v}, row)
		if _, seen := set.packed[string(packed)]; !seen && !null {
			set.packed[string(packed)] = struct{}{}
			size += keyOverhead + 2*int64(len(packed))
		}
	}
	set.distinct = len(set.packed)
	return size
}

func (set *keySet) addIntegers(v *value.Vector) (size int64) {
	before := len(set.integers)
	for row, null := range v.Nulls {
		if !null {
			set.integers = append(set.integers, v.Ints[row])
		}
	}
	if len(set.integers) > 2*set.distinct+fewKeys {
		set.compact()
	}
	return integerOverhead * int64(len(set.integers)-before)
}

func (set *keySet) compact() {
	set.integers = slices.Compact(sorter.Integers(set.integers))
	set.distinct = len(set.integers) + len(set.packed)
}

func (set *keySet) isUseless() bool {
	return set.distinct > fewKeys && float64(set.distinct) > min(maxKeys, maxFraction*set.Domain)
}

func (set *keySet) finish() {
	if !set.done {
		set.done, set.integers, set.packed = true, nil, nil
		close(set.ready)
	}
}

func (c *collection) dropBloom() {
	c.bloom.Store(nil)
	c.closeBloom()
}

// abandon lets the other input go ahead unfiltered.
func (c *collection) abandon() {
	c.dropBloom()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, set := range c.lists {
		set.finish()
	}
}

func (c *collection) publish() {
	c.closeBloom()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, set := range c.lists {
		set.compact()
		if !set.done && !set.isUseless() {
			set.Keys = set.vector()
			set.Fraction = float64(set.Keys.Len()) / set.Domain
		}
		set.finish()
	}
}

// vector returns the keys. Integers are in order, as an index would have them, and those too large for the type dropped.
func (set *keySet) vector() *value.Vector {
	keys, row := value.NewVector(set.Type, set.distinct), 0
	copy(keys.Ints, set.integers)
	for packed := range set.packed {
		value.ReadRow([]byte(packed), []*value.Vector{keys}, row)
		row++
	}
	if set.Type == value.Int2 || set.Type == value.Int4 {
		shift := 64 - 8*set.Type.Size
		keys.Resize(len(slices.DeleteFunc(keys.Ints, func(n int64) bool { return n<<shift>>shift != n })))
	}
	return keys
}

// bloom is a Bloom filter whose three bits for a key lie in one word, so that a test is one access to memory.
type bloom struct {
	words []atomic.Uint64
	keys  atomic.Int64
}

func (f *bloom) locate(hash uint64) (word *atomic.Uint64, mask uint64) {
	return &f.words[hash>>16&uint64(len(f.words)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

func (f *bloom) add(hashes []uint64) {
	added := int64(0)
	for _, hash := range hashes {
		if word, mask := f.locate(hash); word.Load()&mask != mask {
			word.Or(mask)
			added++
		}
	}
	f.keys.Add(added)
}

func (f *bloom) full() bool { return f.keys.Load()*fullBloomBits >= int64(64*len(f.words)) }

// BloomFilter drops most of the rows whose keys a Collect has not seen, which spares them a sort.
type BloomFilter struct {
	Input exec.Operator
	Types []*value.Type
	Key   value.Key // hashed
	Of    *Collect
}

func (op *BloomFilter) Open(s *exec.Scope) ([]exec.Stream, error) {
	c := exec.Shared[collection](s, op.Of)
	var dropped atomic.Int64
	s.Defer(func() { s.Profile.Note(op, exec.Facts{exec.Count("Rows Removed", dropped.Load())}) })
	return s.Transform(op.Input, func(emit exec.Emit) (exec.Emit, error) {
		err := exec.Await(s.Ctx, c.bloomReady)
		filter, encoder := c.bloom.Load(), op.Key.Encoder()
		if filter == nil {
			return emit, err
		}
		var kept []int32
		return exec.Selecting(op.Types, emit, func(b *value.Batch) ([]int32, error) {
			kept = kept[:0]
			for row, hash := range encoder.Split(b).Prefixes {
				if word, mask := filter.locate(hash); word.Load()&mask == mask {
					kept = append(kept, int32(row))
				}
			}
			dropped.Add(int64(b.Rows - len(kept)))
			return kept, nil
		}), err
	})
}
