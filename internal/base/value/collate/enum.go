package collate

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// MySQL's enums are text, under a collation that has the labels in their declared order. Any other text comes after them, in the
// order of its bytes. The collation's name lists the labels, so that a stored view needs no source to know its order.

// byLabels is the provider of those collations. PostgreSQL has no such letter.
const byLabels Provider = 'e'

const enumPrefix = "enum"

// enums has each *Collation that Enum has returned, by name.
var enums sync.Map

// Enum returns the collation that orders some distinct labels as they are listed.
func Enum(labels []string) *Collation {
	list, _ := json.Marshal(labels) // Strings always can be.
	name := enumPrefix + string(list)
	c, found := enums.Load(name)
	if !found {
		ranks := make(labelRanks, len(labels))
		for rank, label := range labels {
			ranks[label] = rank
		}
		spec := Spec{Provider: byLabels, Locale: name}
		c, _ = enums.LoadOrStore(name, &Collation{Spec: spec, Name: name, labels: slices.Clone(labels), collator: &Collator{ranks: ranks}})
	}
	return c.(*Collation)
}

// EnumNamed returns the result of Enum that has a name, or nil if none could.
func EnumNamed(name string) *Collation {
	var labels []string
	list, isEnum := strings.CutPrefix(name, enumPrefix)
	if !isEnum || json.Unmarshal([]byte(list), &labels) != nil {
		return nil
	}
	return Enum(labels)
}

// IsEnum reports whether c, which may be nil, came from Enum.
func (c *Collation) IsEnum() bool { return c != nil && c.Provider == byLabels }

// Labels returns an enum's, in order. They must not be changed.
func (c *Collation) Labels() []string { return c.labels }

// Extends reports whether c and other, which may be nil, are enums, and c has all of other's labels in the same order.
func (c *Collation) Extends(other *Collation) bool {
	if !c.IsEnum() || !other.IsEnum() {
		return false
	}
	missing := other.labels
	for _, label := range c.labels {
		if len(missing) > 0 && missing[0] == label {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

// labelRanks has the position of each label of an enum.
type labelRanks map[string]int

func (r labelRanks) of(text []byte) int {
	if rank, isLabel := r[string(text)]; isLabel {
		return rank
	}
	return len(r)
}
