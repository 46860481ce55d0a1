package memory

import (
	"runtime/debug"
	"runtime/metrics"
	"slices"
)

// A value may be larger than the whole budget, so each copy of it counts. Three habits keep the copies few. A buffer is made
// large enough at once, a large one is never used again, and so a large record can be shared where a small one would be copied.

// Large is the size from which a value, a record or a buffer is treated so.
const Large = 2 * MB

// collectedFor is the size of an allocation that takes longer to fill than the garbage takes to collect.
const collectedFor = 16 * MB

// Alloc returns n bytes. Go collects only after it has allocated, so a huge copy would come on top of those that are already
// garbage. Alloc collects first, if the process would otherwise pass its limit.
func Alloc(n int) []byte {
	if n >= collectedFor && int64(n) > headroom() {
		debug.FreeOSMemory()
	}
	return make([]byte, n)
}

// headroom returns how far the process is below the runtime's memory limit.
func headroom() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return debug.SetMemoryLimit(-1) - int64(samples[0].Value.Uint64()-samples[1].Value.Uint64())
}

// Grow is slices.Grow for a buffer that may be about to get a Large value. It leaves room for the rest of a row as well.
func Grow(buffer []byte, n int) []byte {
	if n < Large || n <= cap(buffer)-len(buffer) {
		return slices.Grow(buffer, n)
	}
	slack := max(Large/8, len(buffer)/4)
	return append(Alloc(len(buffer) + n + slack)[:0], buffer...)
}

// Append is append for data that may be Large.
func Append(buffer, data []byte) []byte {
	if len(data) >= Large {
		buffer = Grow(buffer, len(data))
	}
	return append(buffer, data...)
}

// Reuse empties a buffer for its next use, or lets go of it if it is Large.
func Reuse(buffer []byte) []byte {
	if cap(buffer) >= Large {
		return nil
	}
	return buffer[:0]
}
