package engine

import (
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// Prepared statements last while their sessions idle, so beyond an allowance for each session they may have only small parts of the
// budget. One that finds no room for its parse tree keeps only its text, and is parsed again each time that it runs.
const (
	keptAllowance   = memory.MB
	keptTreePercent = 12
	keptTextPercent = 40
)

// keptStatements is the memory of one session's prepared statements.
type keptStatements struct {
	used    int64
	account *memory.Account // nil until the allowance is spent
}

func (k *keptStatements) reserved() int64 { return max(0, k.used-keptAllowance) }

// KeepTree charges for a prepared statement with its parse tree, or reports that there is no room.
func (c *Client) KeepTree(bytes int64) bool { return c.keep(bytes, keptTreePercent) }

// KeepText charges for a prepared statement that has only its text.
func (c *Client) KeepText(bytes int64) error {
	if c.keep(bytes, keptTextPercent) {
		return nil
	}
	return pgerr.New(pgerr.OutOfMemory, "there is no room for another prepared statement").
		WithDetail("Beyond %s for each session, prepared statements may have %d%% of --memory.", memory.Format(keptAllowance), keptTextPercent).
		WithHint("Deallocate some, or raise --memory.")
}

func (c *Client) keep(bytes, percent int64) bool {
	e, k := c.engine, &c.kept
	if more := max(0, k.used+bytes-keptAllowance) - k.reserved(); more > 0 {
		if k.account == nil {
			k.account = e.budget.Account()
		}
		if total := e.keptBytes.Add(more); total > e.budget.Limit()/100*percent {
			e.keptBytes.Add(-more)
			return false
		}
		if granted := k.account.Demand(more); !granted {
			k.account.Overdraw(more) // The queries that fill the budget will end, and the limit above bounds the excess.
		}
	}
	k.used += bytes
	return true
}

// Forget gives back what KeepTree or KeepText charged.
func (c *Client) Forget(bytes int64) {
	k := &c.kept
	before := k.reserved()
	k.used -= bytes
	if freed := before - k.reserved(); freed > 0 {
		k.account.Shrink(freed)
		c.engine.keptBytes.Add(-freed)
	}
}
