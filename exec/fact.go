package exec

import (
	"strconv"
	"time"

	"pgsmj/internal/base/memory"
)

// Fact is one named value that EXPLAIN shows.
type Fact struct {
	Name, Value string
	Numeric     bool
	Unit        string // follows the value in the text format
}

// Facts is one line of the text format.
type Facts []Fact

func Text(name, text string) Fact { return Fact{Name: name, Value: text} }

func Count[N int | int64](name string, n N) Fact {
	return Fact{Name: name, Value: strconv.FormatInt(int64(n), 10), Numeric: true}
}

// Size returns a fact in kilobytes, rounded up.
func Size(name string, bytes int64) Fact {
	fact := Count(name, (bytes+memory.KB-1)/memory.KB)
	fact.Unit = "kB"
	return fact
}

// Time returns a fact in milliseconds.
func Time(name string, d time.Duration) Fact {
	return Fact{Name: name, Value: strconv.FormatFloat(d.Seconds()*1000, 'f', 3, 64), Numeric: true, Unit: " ms"}
}
