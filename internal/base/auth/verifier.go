// Package auth checks clients' passwords by SCRAM-SHA-256, against verifiers in PostgreSQL's format.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"
)

// These are PostgreSQL's defaults.
const (
	iterations = 4096
	saltSize   = 16
)

// Verifier is what is kept of a password: enough to check a proof of it, and too little to make one.
type Verifier struct{ stored scram.StoredCredentials }

// NewVerifier makes one with a new salt.
func NewVerifier(password string) (*Verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // As in PostgreSQL, a password that SASLprep forbids is taken as it is.
		client, err = scram.SHA256.NewClientUnprepped("", password, "")
	}
	if err != nil {
		return nil, err
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(random(saltSize)), Iters: iterations})
	return &Verifier{stored}, err
}

var (
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$([1-9]\d{0,8}):([^$]+)\$([^:]+):(.+)$`)
	errVerifier  = errors.New("it is not a SCRAM-SHA-256 verifier, such as pgsmj passwd prints; in a shell, put it in single quotes")
)

// ParseVerifier reads what String writes, and what pg_authid.rolpassword holds. Its error does not quote the text.
func ParseVerifier(text string) (*Verifier, error) {
	match := verifierForm.FindStringSubmatch(text)
	if match == nil {
		return nil, errVerifier
	}
	var parts [3][]byte // the salt, and two keys
	for i, encoded := range match[2:] {
		var err error
		parts[i], err = base64.StdEncoding.DecodeString(encoded)
		if err != nil || i > 0 && len(parts[i]) != sha256.Size {
			return nil, errVerifier
		}
	}
	count, err := strconv.Atoi(match[1])
	factors := scram.KeyFactors{Salt: string(parts[0]), Iters: count}
	return &Verifier{scram.StoredCredentials{KeyFactors: factors, StoredKey: parts[1], ServerKey: parts[2]}}, err
}

func (v *Verifier) String() string {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s",
		v.stored.Iters, encode([]byte(v.stored.Salt)), encode(v.stored.StoredKey), encode(v.stored.ServerKey))
}

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // It never fails.
	return b
}
