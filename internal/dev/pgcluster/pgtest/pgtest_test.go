//go:build !serverless

package pgtest

import (
	"fmt"
	"testing"
)

func TestDatabaseEndsWithItsTest(t *testing.T) {
	var name string
	t.Run("owner", func(t *testing.T) {
		name = Database(t)
		got := Query(t, ConnectTo(t, name), "SELECT current_database(), NULL")
		if fmt.Sprint(got) != "[["+name+" NULL]]" {
			t.Errorf("got %v from %s", got, name)
		}
	})
	if left := Query(t, Connect(t), "SELECT 1 FROM pg_database WHERE datname = $1", name); len(left) > 0 {
		t.Errorf("%s was not dropped", name)
	}
}
