package main

import "runtime/debug"

// limitMemory has the collector keep the process near the budget. The eighth is room for garbage between collections,
// and the 32MB for what no query is charged with: the runtime, catalogs and connections.
func limitMemory(budget int64) {
	ballast = make([]byte, min(budget/16, 32<<20))
	debug.SetMemoryLimit(budget + budget/8 + 32<<20 + int64(len(ballast)))
}

// ballast is never touched, so it takes no real memory. The collector counts it, and so does not run several times in a small query.
var ballast []byte
