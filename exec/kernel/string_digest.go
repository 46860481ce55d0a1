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
	register(appendingAt(appendMD5), "md5(text)", "md5(bytea)")
	register(digesting(sha256.New224), "sha224(bytea)")
	register(digesting(sha256.New), "sha256(bytea)")
	register(digesting(sha512.New384), "sha384(bytea)")
	register(digesting(sha512.New), "sha512(bytea)")
	register(appending(appendRandomUUID), "gen_random_uuid()")
}

func appendMD5(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	data := args[0].Bytes[row]
	if len(data) <= stretch {
		sum := md5.Sum(data)
		return hex.AppendEncode(dst, sum[:]), nil
	}
	h := md5.New()
	err := feed(site, h, data)
	return hex.AppendEncode(dst, h.Sum(nil)), err
}

// feed gives a hash some data, a stretch at a time.
func feed(site *Site, h hash.Hash, data []byte) error {
	for ; len(data) > stretch; data = data[stretch:] {
		h.Write(data[:stretch])
		if err := site.Err(); err != nil {
			return err
		}
	}
	h.Write(data)
	return nil
}

func digesting(newHash func() hash.Hash) Factory {
	return func(site *Site) (Kernel, error) {
		h := newHash()
		return unary(func(data []byte) ([]byte, error) {
			h.Reset()
			err := feed(site, h, data)
			return h.Sum(site.Arena.Alloc(h.Size())[:0]), err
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
