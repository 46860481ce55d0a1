package value

// Arena hands out byte slices that all die together, at Reset. The zero value is ready to use.
type Arena struct {
	chunk []byte
}

// Chunks double between these sizes, so that a one-row query allocates little and a steady stream not at all.
const (
	minArenaChunk = 256
	maxArenaChunk = 256 << 10
)

// Alloc returns n bytes of arbitrary content.
func (a *Arena) Alloc(n int) []byte {
	if n > cap(a.chunk)-len(a.chunk) {
		if n > maxArenaChunk/4 {
			return make([]byte, n)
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

// Reset ends the life of everything handed out.
func (a *Arena) Reset() { a.chunk = a.chunk[:0] }
