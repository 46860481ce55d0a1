package value

import (
	"errors"
	"slices"

	"pgsmj/internal/base/memory"
)

// Arena hands out byte slices that all die together, at Reset. The zero value is ready to use.
type Arena struct {
	// Limit, unless it is 0, is the Size past which Err asks the arena's users to stop.
	Limit int

	chunk []byte
	size  int
}

// ErrArenaFull says that a batch's results are too large to hold at once, so fewer rows must be computed at a time.
var ErrArenaFull = errors.New("the results of a batch are too large")

// Chunks double between these sizes, so that a one-row query allocates little and a steady stream not at all.
const (
	minArenaChunk = 256
	maxArenaChunk = 256 << 10
)

// Alloc returns n bytes of arbitrary content.
func (a *Arena) Alloc(n int) []byte {
	a.size += n
	if n > cap(a.chunk)-len(a.chunk) {
		if n > maxArenaChunk/4 {
			return memory.Alloc(n)
		}
		a.chunk = make([]byte, 0, max(n, minArenaChunk, min(2*cap(a.chunk), maxArenaChunk)))
	}
	start := len(a.chunk)
	a.chunk = a.chunk[:start+n]
	return a.chunk[start : start+n : start+n]
}

// Copy returns a copy of b that lives in the arena.
func (a *Arena) Copy(b []byte) []byte {
	kept := a.Alloc(len(b))
	copy(kept, b)
	return kept
}

// Keep is Copy for what has been built in a scratch buffer. It takes a large buffer itself, and leaves nil in its place.
func (a *Arena) Keep(scratch *[]byte) []byte {
	built := *scratch
	if cap(built) <= maxArenaChunk/4 {
		return a.Copy(built)
	}
	a.size += cap(built)
	*scratch = nil
	return slices.Clip(built)
}

// Charge adds to the Size, for bytes that last as long as the arena's own.
func (a *Arena) Charge(n int) { a.size += n }

// Size returns the bytes that have been handed out or charged.
func (a *Arena) Size() int { return a.size }

// Err returns ErrArenaFull once the arena is past its Limit.
func (a *Arena) Err() error {
	if a.size > a.Limit && a.Limit > 0 {
		return ErrArenaFull
	}
	return nil
}

// Reset ends the life of everything handed out.
func (a *Arena) Reset() { a.chunk, a.size = a.chunk[:0], 0 }
