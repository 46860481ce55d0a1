package drain

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"pgsmj/spillstore"
)

// canned is a response that has some records left, and then fails or ends.
type canned struct {
	State
	shared  *Shared[string]
	records []string
	failure error
	ended   bool
}

func (c *canned) Receiving() bool { return !c.ended }

func (c *canned) Abandon() {
	c.ended = true
	c.shared.Free <- "main"
}

func (c *canned) Remainder() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, record := range c.records {
			if !yield([]byte(record), nil) {
				return
			}
		}
		if c.failure != nil {
			yield(nil, c.failure)
			return
		}
		c.Abandon()
	}
}

// begin gives the response a connection of its own.
func (c *canned) begin(t *testing.T) {
	dir, err := spillstore.OpenDir(t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	store := dir.NewStore(false)
	t.Cleanup(func() { _ = store.Close() })
	c.shared = Share("main")
	<-c.shared.Free
	c.shared.Watch(c, &c.State, store)
}

// stall has the consumer go away, and another scan get the connection.
func (c *canned) stall(t *testing.T) {
	c.Lock()
	c.Pause()
	if got, err := c.shared.Await(t.Context(), nil, nil); got != "main" {
		t.Fatalf("got %q, %v", got, err)
	}
	c.Lock() // The drain has it until it is done.
	t.Cleanup(c.Unlock)
}

func TestStalledResponseIsReadBackWhole(t *testing.T) {
	c := &canned{records: []string{"one", "two", "three"}}
	c.begin(t)
	c.stall(t)
	if c.Err != nil {
		t.Fatal(c.Err)
	}
	var got []string
	for c.Spilled.Next() {
		got = append(got, string(c.Spilled.Payload))
	}
	if !slices.Equal(got, c.records) || c.Spilled.Err() != nil {
		t.Errorf("got %q, %v", got, c.Spilled.Err())
	}
}

func TestFailedDrainFreesTheConnectionAndKeepsNoRows(t *testing.T) {
	c := &canned{records: []string{"one"}, failure: errors.New("cut off")}
	c.begin(t)
	c.stall(t)
	if !errors.Is(c.Err, c.failure) || c.Spilled != nil {
		t.Errorf("got %v, %v", c.Err, c.Spilled)
	}
}

func TestResponseThatHasNotStalledIsLeftAlone(t *testing.T) {
	for name, pausedAt := range map[string]time.Time{"not yet read": {}, "just read": time.Now().Add(time.Hour)} {
		c := &canned{State: State{pausedAt: pausedAt}}
		c.begin(t)
		c.DrainIfStalled()
		c.Lock()
		if c.ended {
			t.Errorf("a response that was %s has been drained", name)
		}
		c.Unlock()
	}
}

func TestAwaitEndsWithAnotherConnectionOrItsContext(t *testing.T) {
	shared := Share("main")
	<-shared.Free
	others := make(chan string, 1)
	recruit := func() {
		if len(others) == 0 {
			others <- "extra"
		}
	}
	if got, err := shared.Await(t.Context(), others, recruit); got != "extra" {
		t.Errorf("got %q, %v", got, err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("no longer wanted")
	cancel(cause)
	if _, err := shared.Await(ctx, nil, nil); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
