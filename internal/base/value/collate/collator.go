package collate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"sync"

	"pgsmj/internal/base/pgerr"
)

// Collator orders text, which is valid UTF-8 with no NUL. It is safe for concurrent use.
type Collator struct {
	// At most one of the first three is set. With none, the order is that of the bytes.
	libc             *libcLocale
	icu              *icuCollator
	ranks            labelRanks
	nondeterministic bool
}

// ErrNoReference is the error of a Reference whose source has been removed. The collation then goes unchecked.
var ErrNoReference = errors.New("the collation's source is gone")

// Collator returns a collator that has the collation's Fingerprint, or 0A000 if this host has none. If Reference itself fails,
// the next call tries again.
func (c *Collation) Collator() (*Collator, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.collator != nil || c.refusal != nil {
		return c.collator, c.refusal
	}
	if err := c.askReference(); err != nil {
		return nil, err
	}
	collator, missing := collators.get(c.Spec, openCollator)
	switch {
	case c.fingerprint == bytewiseFingerprint(): // as every locale of musl is
		c.collator = &Collator{}
	case missing != nil:
		c.refusal = c.refuse(missing)
	case c.fingerprint != "" && c.fingerprint != collator.fingerprint():
		c.refusal = c.refuse(collator.otherVersion())
	default:
		c.collator = collator
	}
	return c.collator, c.refusal
}

// Fingerprint returns that of the source which defines the collation, or else that of this host's library.
func (c *Collation) Fingerprint() (Fingerprint, error) {
	c.mu.Lock()
	err := c.askReference()
	known := c.fingerprint
	c.mu.Unlock()
	if err != nil || known != "" {
		return known, err
	}
	collator, err := c.Collator()
	if err != nil {
		return "", err
	}
	return collator.fingerprint(), nil
}

// askReference sets the fingerprint, unless no source defines one. The caller holds mu.
func (c *Collation) askReference() error {
	if c.fingerprint != "" || c.Reference == nil || c.Bytewise() {
		return nil
	}
	fingerprint, err := c.Reference()
	if err != nil && !errors.Is(err, ErrNoReference) {
		return err
	}
	c.fingerprint = fingerprint
	return nil
}

func openCollator(spec Spec) (*Collator, *obstacle) {
	switch {
	case spec.Bytewise():
		return &Collator{}, nil
	case spec.Provider == ICU:
		icu, missing := openICUCollator(spec.Locale, spec.Rules)
		return &Collator{icu: icu, nondeterministic: spec.Nondeterministic}, missing
	default:
		locale, missing := openLibcLocale(spec.Locale)
		if missing != nil {
			return nil, missing
		}
		if locale.ordersByCodePoint() {
			return &Collator{}, nil
		}
		return &Collator{libc: locale}, nil
	}
}

// Bytewise reports whether Compare is bytes.Compare. Unlike Spec.Bytewise, it knows about the local C.UTF-8.
func (c *Collator) Bytewise() bool { return c.libc == nil && c.icu == nil && c.ranks == nil }

// Compare returns -1, 0 or 1. Under a deterministic collation, what the library finds equal is ordered by its bytes.
func (c *Collator) Compare(a, b []byte) int {
	byBytes := bytes.Compare(a, b)
	if byBytes == 0 {
		return 0
	}
	order := 0
	switch {
	case c.libc != nil:
		order = c.libc.compare(a, b)
	case c.icu != nil:
		order = c.icu.compare(a, b)
	case c.ranks != nil:
		order = cmp.Compare(c.ranks.of(a), c.ranks.of(b))
	}
	if order != 0 || c.nondeterministic {
		return order
	}
	return byBytes
}

// CompareTerminated is Compare for two texts that each end in a NUL, which spares the C library copies of them.
func (c *Collator) CompareTerminated(a, b []byte) int {
	if c.libc == nil {
		return c.Compare(a[:len(a)-1], b[:len(b)-1])
	}
	byBytes := bytes.Compare(a, b)
	if byBytes == 0 {
		return 0
	}
	return cmp.Or(c.libc.compareTerminated(a, b), byBytes)
}

// HasKeys reports whether AppendKey may be used. Libc has none, as its strxfrm can disagree with its strcoll.
func (c *Collator) HasKeys() bool { return c.libc == nil }

// AppendKey appends a key whose byte order is Compare's, and which is a prefix of no other key.
//
// A key is ICU's sort key, if the collation is ICU's, and then the text itself, if it is deterministic. Each part ends
// with a NUL and holds no other. An enum's key starts with the label's rank instead, in four bytes.
func (c *Collator) AppendKey(dst, s []byte) []byte {
	if !c.HasKeys() {
		panic("collate: a libc collation has no keys")
	}
	if c.icu != nil {
		dst = c.icu.appendKey(dst, s)
	} else if c.ranks != nil {
		dst = binary.BigEndian.AppendUint32(dst, uint32(c.ranks.of(s)))
	}
	if c.nondeterministic {
		return dst
	}
	return append(append(dst, s...), 0)
}

// obstacle says why a collation cannot be used on this host, and what would change that.
type obstacle struct{ reason, remedy string }

func (c *Collation) refuse(o *obstacle) error {
	return pgerr.Unsupported(`collation "%s" on this host`, c.Name).
		WithDetail("%s.", o.reason).WithHint(`%s, or write COLLATE "C".`, o.remedy)
}

// bySpec keeps what has been opened for the life of the process. Libraries' handles are then never freed while in use,
// and reading a catalog again does not leak them.
type bySpec[T any] struct {
	mu     sync.Mutex
	opened map[Spec]*T
}

var (
	collators   = bySpec[Collator]{opened: map[Spec]*Collator{}}
	libcLocales = bySpec[libcLocale]{opened: map[Spec]*libcLocale{}}
	caseMappers = bySpec[CaseMapper]{opened: map[Spec]*CaseMapper{}}
)

func (b *bySpec[T]) get(spec Spec, open func(Spec) (*T, *obstacle)) (*T, *obstacle) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened[spec] == nil {
		opened, missing := open(spec)
		if missing != nil {
			return nil, missing
		}
		b.opened[spec] = opened
	}
	return b.opened[spec], nil
}
