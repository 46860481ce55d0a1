package auth

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/xdg-go/scram"
)

func withShape(iterations, saltSize int) *Verifier {
	return &Verifier{scram.StoredCredentials{KeyFactors: scram.KeyFactors{Salt: string(random(saltSize)), Iters: iterations}}}
}

func TestDecoyKeepsItsSalt(t *testing.T) {
	shown := func(name, key string, users map[string]*Verifier) scram.KeyFactors {
		return Decoy(name, users, []byte(key)).stored.KeyFactors
	}
	before := map[string]*Verifier{"ann": withShape(10000, 24)}
	after := map[string]*Verifier{"ann": withShape(10000, 24), "bob": withShape(10000, 24)}
	first := shown("eve", "key", before)
	if first.Iters != 10000 || len(first.Salt) != 24 {
		t.Errorf("the decoy has %d iterations and a salt of %d bytes", first.Iters, len(first.Salt))
	}
	if shown("eve", "key", after) != first {
		t.Error("the salt changed with the users")
	}
	if shown("zoe", "key", before) == first || shown("eve", "another key", before) == first {
		t.Error("the salt is the same for another name or key")
	}
	if !bytes.Equal(MachineKey(), MachineKey()) {
		t.Error("the machine's key changed")
	}
}

func TestDecoysTakeEveryShape(t *testing.T) {
	users, seen := map[string]*Verifier{"ann": withShape(4096, 16), "bob": withShape(10000, 24)}, map[shape]bool{}
	for i := range 50 {
		decoy := Decoy(fmt.Sprint("guess", i), users, []byte("key"))
		seen[shape{decoy.stored.Iters, len(decoy.stored.Salt)}] = true
	}
	if len(seen) != 2 || !seen[shape{4096, 16}] || !seen[shape{10000, 24}] {
		t.Errorf("the decoys have the shapes %v", seen)
	}
}
