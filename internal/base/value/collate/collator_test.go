package collate

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgsmj/internal/base/pgerr"
)

var english = Spec{Provider: ICU, Locale: "en"}

func wantRefusal(t *testing.T, err error) {
	t.Helper()
	if !pgerr.Is(err, pgerr.FeatureNotSupported) || !strings.Contains(pgerr.From(err).Hint, `COLLATE "C"`) {
		t.Errorf("got %#v, want 0A000 with a hint", err)
	}
}

func TestUnavailableCollationIsRefused(t *testing.T) {
	for _, locale := range []string{"xx_NOWHERE.UTF-8", "English_United States.1252", ""} {
		c := &Collation{Spec: Spec{Provider: Libc, Locale: locale, Ctype: locale}}
		_, err := c.Collator()
		wantRefusal(t, err)
		_, err = c.CaseMapper()
		wantRefusal(t, err)
	}
	_, err := (&Collation{Spec: Spec{Provider: ICU, Locale: "en", Rules: "&<<<<<"}}).Collator()
	wantRefusal(t, err)
	_, err = (&Collation{Spec: Spec{Provider: Builtin, Locale: "PG_UNICODE_FAST"}}).CaseMapper()
	wantRefusal(t, err)
}

func TestDifferingOrderIsRefusedForGood(t *testing.T) {
	calls := 0
	c := &Collation{Spec: english, Reference: func() (Fingerprint, error) {
		calls++
		return "another", nil
	}}
	for range 2 {
		_, err := c.Collator()
		wantRefusal(t, err)
	}
	if _, err := c.CaseMapper(); err != nil || calls != 1 {
		t.Errorf("CaseMapper gave %v and Reference had %d calls, want no error and 1", err, calls)
	}
}

func TestFailedReferenceIsAskedAgain(t *testing.T) {
	unchecked, err := (&Collation{Spec: english}).Collator()
	if err != nil {
		t.Fatal(err)
	}
	calls, outage := 0, errors.New("the source is down")
	c := &Collation{Spec: english, Reference: func() (Fingerprint, error) {
		calls++
		if calls == 1 {
			return "", outage
		}
		return unchecked.fingerprint(), nil
	}}
	if _, err := c.Collator(); !errors.Is(err, outage) {
		t.Fatalf("got %v, want the outage", err)
	}
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			if collator, err := c.Collator(); err != nil || collator.Compare([]byte("a"), []byte("B")) != -1 {
				t.Errorf("no working collator after the outage: %v", err)
			}
		})
	}
	users.Wait()
	if calls != 2 {
		t.Errorf("Reference had %d calls, want 2", calls)
	}
}

func TestLocaleThatSortsByBytesNeedsNoLibrary(t *testing.T) {
	for _, locale := range []string{"en_US.UTF-8", "xx_NOWHERE.UTF-8"} {
		c := &Collation{Spec: Spec{Provider: Libc, Locale: locale}}
		c.Reference = func() (Fingerprint, error) { return bytewiseFingerprint(), nil }
		collator, err := c.Collator()
		if err != nil || !collator.Bytewise() {
			t.Errorf("%s: got %+v and %v, want the order of bytes", locale, collator, err)
		}
	}
}

func TestProbesAreDistinct(t *testing.T) {
	if distinct := slices.Compact(slices.Sorted(slices.Values(probes))); len(distinct) != len(probes) {
		t.Errorf("%d of %d probes are distinct", len(distinct), len(probes))
	}
}
