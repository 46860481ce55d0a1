package jsonpath_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pgsmj/exec/kernel/jsonpath"
	"pgsmj/internal/base/value/collate"
)

func TestHugePathsAreRefused(t *testing.T) {
	for _, part := range []string{"(", "-", "!(", "$[", "$ + ", "$?(@", "!exists("} {
		if _, err := jsonpath.Parse(strings.Repeat(part, 1_000_000), collate.C); err == nil {
			t.Errorf("a million of %q were accepted", part)
		}
	}
}

func TestSlowPathsStop(t *testing.T) {
	path, err := jsonpath.Parse("$"+strings.Repeat("[0, 0]", 60)+".a", collate.C)
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = path.Query(jsonpath.Input{Document: []byte("1"), Silent: true, Err: func() error { return context.Canceled }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
