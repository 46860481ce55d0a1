package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/catalog"
)

func (c *config) addShards(text string) error {
	name, patterns, found := strings.Cut(text, "=")
	set := catalog.ShardSet{Name: strings.TrimSpace(name)}
	if !found {
		return errors.New("give a schema's name and the patterns of its shards, as in shops=shard*,app_tenant_*")
	}
	if err := checkSchemaName(set.Name, "a set of shards"); err != nil {
		return err
	}
	if c.source(set.Name) != nil || slices.ContainsFunc(c.engine.Shards, func(other catalog.ShardSet) bool { return other.Name == set.Name }) {
		return fmt.Errorf("%q already names a source or a set of shards", set.Name)
	}
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern = strings.TrimSpace(pattern)
		if pattern == "" || strings.ContainsAny(pattern, `[]\/%.`) {
			return fmt.Errorf("%q is no pattern: write a schema's name as pgsmj shows it, with * for any text and ? for one character", pattern)
		}
		set.Patterns = append(set.Patterns, pattern)
	}
	c.engine.Shards = append(c.engine.Shards, set)
	return nil
}
