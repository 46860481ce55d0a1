package auth

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha3"
	"fmt"
	"os"

	"github.com/xdg-go/scram"
)

// shape is what a client learns of a verifier, besides its salt.
type shape struct{ iterations, saltSize int }

// Decoy returns a verifier that no password matches, for a name that is not among the users. A client cannot tell it from theirs: it
// has the iteration count and the salt's size of one of them, and the same salt for as long as the secret key is the same.
//
// The key must not be made from the users' verifiers, or any client could test guesses at their passwords offline.
func Decoy(name string, users map[string]*Verifier, key []byte) *Verifier {
	derive := func(purpose string, s shape, size int) []byte {
		return sha3.SumSHAKE256(fmt.Appendf(nil, "%q %q %q %d %d", key, purpose, name, s.iterations, s.saltSize), size)
	}
	shapes := map[shape]bool{}
	for _, v := range users {
		shapes[shape{v.stored.Iters, len(v.stored.Salt)}] = true
	}
	// The shape with the highest hash wins, so that a name keeps its own while users of other shapes come and go.
	chosen, highest := shape{iterations, saltSize}, []byte(nil)
	for s := range shapes {
		if rank := derive("rank", s, sha256.Size); bytes.Compare(rank, highest) > 0 {
			chosen, highest = s, rank
		}
	}
	factors := scram.KeyFactors{Salt: string(derive("salt", chosen, chosen.saltSize)), Iters: chosen.iterations}
	return &Verifier{scram.StoredCredentials{KeyFactors: factors, StoredKey: random(sha256.Size), ServerKey: random(sha256.Size)}}
}

// MachineKey returns a key for Decoy where none can be stored: an ID that outlasts the process, and that remote clients do not know.
func MachineKey() []byte {
	for _, path := range []string{"/etc/machine-id", "/proc/sys/kernel/random/boot_id"} {
		if id, err := os.ReadFile(path); err == nil && len(id) >= sha256.Size { // A container's may be empty.
			return id
		}
	}
	return random(sha256.Size)
}
