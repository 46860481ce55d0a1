package session

import (
	"maps"
	"slices"
	"sync"
)

// listing describes a session's statements or portals to its queries, which run on other goroutines.
type listing[T any] struct {
	mu     sync.Mutex
	byName map[string]T
}

func (l *listing[T]) add(name string, entry T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string]T{}
	}
	l.byName[name] = entry
}

func (l *listing[T]) remove(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byName, name)
}

// update changes an entry, if there is one.
func (l *listing[T]) update(name string, change func(*T)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry, found := l.byName[name]; found {
		change(&entry)
		l.byName[name] = entry
	}
}

// all returns the entries in order of name.
func (l *listing[T]) all() (entries []T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(l.byName)) {
		entries = append(entries, l.byName[name])
	}
	return entries
}
