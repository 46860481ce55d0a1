package kernel

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"

	"pgsmj/internal/base/value"
)

func init() {
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		sum := md5.Sum(args[0].Bytes[row])
		return hex.AppendEncode(dst, sum[:]), nil
	}), "md5(text)", "md5(bytea)")
	register(digesting(sha256.New224), "sha224(bytea)")
	register(digesting(sha256.New), "sha256(bytea)")
	register(digesting(sha512.New384), "sha384(bytea)")
	register(digesting(sha512.New), "sha512(bytea)")
	register(appending(appendRandomUUID), "gen_random_uuid()")
}

func digesting(newHash func() hash.Hash) Factory {
	return func(site *Site) (Kernel, error) {
		h := newHash()
		return unary(func(data []byte) ([]byte, error) {
			h.Reset()
			h.Write(data)
			return h.Sum(site.Arena.Alloc(h.Size())[:0]), nil
		})(site)
	}
}

// appendRandomUUID appends a uuid of version 4: random, but for the bits that give its version and variant.
func appendRandomUUID(dst []byte, _ []*value.Vector, _ int32) ([]byte, error) {
	var id [value.UUIDLength]byte
	_, err := rand.Read(id[:])
	id[6] = id[6]&0x0f | 0x40
	id[8] = id[8]&0x3f | 0x80
	return append(dst, id[:]...), err
}
