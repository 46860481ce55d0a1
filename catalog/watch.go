package catalog

import (
	"context"
	"time"
)

// A statement checks the tables that it reads, and an unknown name has the sources read again. That leaves the changes that give a
// known name another meaning, such as a new table earlier on the search path. So while a source is in use it is asked every few
// seconds whether its catalog has changed. An idle pgsmj leaves its sources alone, and the next statement waits for the answer.

const (
	// watchInterval is the pause between looks at a source that is in use or down.
	watchInterval = 3 * time.Second
	// watchSpan is how long after a statement its sources count as in use.
	watchSpan = 5 * time.Minute
	// maxAge is the age from which a statement waits for a new reading, and catchUpTimeout how long that may hold it up.
	maxAge         = 8 * time.Second
	catchUpTimeout = 2 * time.Second
)

// backgroundRead is a reading that outlasts whoever waits for it.
type backgroundRead struct {
	began time.Time
	done  chan struct{}
}

// watch reads the sources that are in use, down or failing, until the keeper is closed.
func (k *Keeper) watch() {
	for {
		select {
		case <-k.watching.Done():
			return
		case <-time.After(watchInterval):
		}
		for _, c := range k.current.Load().catalogs {
			for _, m := range c.used() {
				if m.source != nil && (m.isDown() || m.isFailing() || time.Since(*m.usedAt.Load()) < watchSpan) {
					k.readInBackground(m)
				}
			}
		}
	}
}

// catchUp notes that c's sources are in use, and waits briefly for those whose readings have grown old.
func (k *Keeper) catchUp(ctx context.Context, c *Catalog) {
	var reads []*backgroundRead
	now := time.Now()
	for _, m := range c.members {
		m.usedAt.Store(&now)
		if now.Sub(*m.readAt.Load()) > maxAge && c.inUse[m.name] && !m.isDown() {
			reads = append(reads, k.readInBackground(m))
		}
	}
	for _, read := range reads {
		select {
		case <-read.done:
		case <-time.After(time.Until(read.began.Add(catchUpTimeout))):
		case <-ctx.Done():
		}
	}
}

// readInBackground returns m's reading that is under way, starting one if there is none.
func (k *Keeper) readInBackground(m *member) *backgroundRead {
	read := &backgroundRead{began: time.Now(), done: make(chan struct{})}
	for !m.background.CompareAndSwap(nil, read) {
		if other := m.background.Load(); other != nil {
			return other
		}
	}
	k.watchers.Go(func() {
		defer close(read.done)
		defer m.background.Store(nil)
		defer k.publish()
		_ = k.read(k.watching, m, read.began) // It is logged if it is news.
	})
	return read
}
