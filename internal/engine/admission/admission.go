// Package admission decides when each statement may start.
//
// A statement gets all that it needs at once, and holds nothing while it waits: a connection to each of its sources, its minimum of
// memory and, if it is large, a turn. Statements are admitted in order of arrival, but wait only behind those that lack something
// which they need too. A quarter of each source's connections and a tenth of the budget are kept for short statements, which pass
// the queue as long as they stay within that share. So neither kind starves the other:
//
//	16 connections   12 large statements hold theirs, and a 13th waits
//	                 a lookup takes one of the 4 that are kept, at once
//	                 a fifth lookup waits for one of those, and the 13th gets the next that a large one gives back
//
// Turns keep large statements from slowing each other down. Only so many may be busy at once. One that waits for its client or for
// a slow source is not busy, nor is one that has had its turn for some seconds.
package admission

import (
	"math"
	"slices"
	"sync"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/source/pool"
)

const (
	// shortPercent of the budget is kept for short statements.
	shortPercent = 10
	// Beyond crowdedPercent of the budget, a large statement would find too little left to work in.
	crowdedPercent = 65
	// mostPassing is the memory of one statement that passes the queue, however small the share is. It is enough for a join or two.
	mostPassing = 16 * memory.MB
	// tick is how often the queue looks for memory that operators have given back, and for statements that are no longer busy.
	tick = 20 * time.Millisecond
	// A large statement is busy for at most longestTurn, and only while it moves busyRows in each busyTime, or computes.
	longestTurn = 5 * time.Second
	busyTime    = 250 * time.Millisecond
	busyRows    = 10_000
)

// Request is what a statement needs.
type Request struct {
	Connections []*pool.Allotment // one of each
	Memory      int64             // at most the budget's limit
	Short       bool
	// Local says that it reads no source. One such at a time may pass the limit, so that an operator can always see what fills it.
	Local bool
	// Lasting says that its connections outlive it, so that it may not have those of the short statements' share.
	Lasting bool
	// Holding says that its session holds connections or memory, which those ahead of it may be waiting for. It goes first.
	Holding bool
	// Activity returns how many rows the statement has moved, and whether it is working on those that it has.
	Activity func() (rows int64, computing bool)
}

// Lack is what a statement is waiting for. The zero value is nothing.
type Lack struct {
	Connection   *pool.Allotment
	Memory, Turn bool
}

// lane is the share, if any, that a ticket's memory is counted in.
type lane uint8

const (
	commonLane lane = iota
	shortLane
	localLane
	lanes
)

// Queue admits statements to one budget. It is safe for concurrent use.
type Queue struct {
	budget *memory.Budget
	turns  int
	wake   func()

	mu       sync.Mutex
	waiting  []*Ticket
	large    []*Ticket               // that have been admitted
	short    map[*pool.Allotment]int // how many connections short statements have
	inLane   [lanes]int64
	wanted   map[*pool.Allotment]bool
	timer    *time.Timer // nil unless it is running
	revoking bool
}

// NewQueue returns a queue that lets so many large statements be busy at once.
func NewQueue(budget *memory.Budget, turns int) *Queue {
	q := &Queue{budget: budget, turns: turns, short: map[*pool.Allotment]int{}}
	q.wake = func() { q.change(func() {}) }
	return q
}

// change runs a change under the lock, and then admits whoever it can.
func (q *Queue) change(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	if len(q.waiting) > 0 || q.wanted != nil {
		q.dispatch()
	}
}

// Enter puts a statement in the queue. It has often been admitted by the time that this returns.
func (q *Queue) Enter(request Request) *Ticket {
	t := &Ticket{Request: request, queue: q}
	q.change(func() {
		if len(q.waiting) == 0 && q.admit(t, &claims{}) == (Lack{}) {
			return
		}
		t.changed = make(chan struct{}, 1)
		at := len(q.waiting)
		if t.Holding {
			at = 0
		}
		q.waiting = slices.Insert(q.waiting, at, t)
	})
	return t
}

// Sharers returns how many large statements are running or are about to, among which working memory is to be divided.
func (q *Queue) Sharers() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := 0
	for _, t := range q.waiting {
		if !t.Short {
			waiting++
		}
	}
	return len(q.large) + min(waiting, max(0, q.turns-len(q.large)))
}

// claims is what the statements so far in the queue are waiting for. Those behind may not take it from them.
type claims struct {
	connections map[*pool.Allotment]bool
	memory      int64 // the most that any needs
	turn        bool
}

func (q *Queue) dispatch() {
	ahead := claims{connections: map[*pool.Allotment]bool{}}
	q.waiting = slices.DeleteFunc(q.waiting, func(t *Ticket) bool {
		lack := q.admit(t, &ahead)
		t.setLack(lack)
		if lack != (Lack{}) {
			t.claim(&ahead)
		}
		return lack == Lack{}
	})
	q.announce(&ahead)
}

// announce tells those who hold what is wanted, and arranges to look again.
func (q *Queue) announce(all *claims) {
	for allotment := range q.wanted {
		if !all.connections[allotment] {
			allotment.Want(nil)
		}
	}
	for allotment := range all.connections {
		allotment.Want(&q.wake)
	}
	q.budget.SetWanted(all.memory > 0)
	q.wanted = all.connections
	if len(q.waiting) == 0 {
		q.wanted = nil
	} else if q.timer == nil {
		q.timer = time.AfterFunc(tick, func() { q.change(func() { q.timer = nil }) })
	}
	if all.memory > 0 && !q.revoking {
		q.revoking = true
		go q.revokeCaches()
	}
}

func (q *Queue) revokeCaches() {
	q.budget.RevokeCaches(func() bool {
		q.wake()
		q.mu.Lock()
		defer q.mu.Unlock()
		return !slices.ContainsFunc(q.waiting, func(t *Ticket) bool { return t.lack.Memory })
	})
	q.mu.Lock()
	defer q.mu.Unlock()
	q.revoking = false
}

// admit gives a statement all that it needs, or else nothing, and returns the first thing that it lacks.
func (q *Queue) admit(t *Ticket, ahead *claims) Lack {
	if !t.Short && !t.Holding && (ahead.turn || !q.hasTurn(t)) {
		return Lack{Turn: true}
	}
	for _, allotment := range t.Connections {
		if !q.mayConnect(t, allotment, ahead) {
			return Lack{Connection: allotment}
		}
	}
	for _, allotment := range t.Connections {
		slot, reserved := allotment.Reserve()
		if !reserved { // One of pgsmj's own short jobs has just taken it.
			t.cancelSlots()
			return Lack{Connection: allotment}
		}
		t.slots = append(t.slots, slot)
	}
	t.Grant, t.lane = q.grant(t, ahead)
	if t.Grant == nil {
		t.cancelSlots()
		return Lack{Memory: true}
	}
	q.count(t, 1)
	if !t.Short {
		t.admitted = time.Now()
		t.moved = t.admitted
		q.large = append(q.large, t)
	}
	return Lack{}
}

// count adds a ticket to the shares' counts, or with -1 takes it out.
func (q *Queue) count(t *Ticket, sign int) {
	q.inLane[t.lane] += int64(sign) * t.Memory
	if !t.Short || t.Lasting {
		return
	}
	for _, allotment := range t.Connections {
		q.short[allotment] += sign
		if q.short[allotment] == 0 {
			delete(q.short, allotment)
		}
	}
}

func (q *Queue) mayConnect(t *Ticket, allotment *pool.Allotment, ahead *claims) bool {
	kept := max(0, allotment.ShortShare()-q.short[allotment]) // and not in use
	switch {
	case t.Holding:
		return allotment.Free() > 0
	case t.Short && !t.Lasting:
		return allotment.Free() > 0 && (kept > 0 || !ahead.connections[allotment])
	}
	return allotment.Free() > kept && !ahead.connections[allotment]
}

func (q *Queue) grant(t *Ticket, ahead *claims) (*memory.Grant, lane) {
	limit := q.budget.Limit()
	share := limit / 100 * shortPercent
	ceiling := limit
	if !t.Short && !t.Holding {
		ceiling = max(limit-share, t.Memory) + min(q.inLane[shortLane], share)
	}
	if ahead.memory == 0 || t.Holding {
		if grant := q.budget.Admit(t.Memory, min(ceiling, limit)); grant != nil {
			return grant, commonLane
		}
	}
	fitsAlone := func(l lane) bool { return q.inLane[l] == 0 && t.Memory <= min(mostPassing, limit) }
	switch {
	case t.Short && ahead.memory <= limit-share && (q.inLane[shortLane]+t.Memory <= share || fitsAlone(shortLane)):
		return q.budget.Admit(t.Memory, math.MaxInt64), shortLane
	case t.Local && fitsAlone(localLane):
		return q.budget.Admit(t.Memory, math.MaxInt64), localLane
	}
	return nil, commonLane
}

// hasTurn reports whether a large statement should start beside the busy ones. With little working memory it had better wait for them.
func (q *Queue) hasTurn(t *Ticket) bool {
	busy := q.busy()
	return busy == 0 || busy < q.turns && q.budget.Held()+t.Memory <= q.budget.Limit()/100*crowdedPercent
}

// busy returns how many large statements are using their turns.
func (q *Queue) busy() (count int) {
	now := time.Now()
	for _, t := range q.large {
		if rows, computing := t.Activity(); computing || rows >= t.rows+busyRows {
			t.rows, t.moved = rows, now
		}
		if now.Sub(t.admitted) < longestTurn && now.Sub(t.moved) < busyTime {
			count++
		}
	}
	return count
}
