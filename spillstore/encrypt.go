package spillstore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"pgsmj/internal/base/pgerr"
)

// A block on disk is
//
//	version (1 byte) | compression (1 byte) | AES-GCM(records, or their S2 form) | tag (16 bytes)
//
// The key is random and lives only in the Store's memory, so a file left by a crash is unreadable. The nonce is the
// block's id and the header is authenticated, so a block that is damaged, or is another block, fails to decrypt.
const (
	formatVersion      = 1
	headerSize         = 2
	encryptionOverhead = headerSize + 16

	uncompressed = 0
	compressedS2 = 1
	segmented    = 2 // The body is only the block's size; see segment.go.
)

// blockID is the numbers of a segment (2 bytes), a run (6) and a block in it (4), big-endian. It is both Badger's key and the nonce.
type blockID [12]byte

func newBlockID(run uint64, block int) (id blockID) {
	binary.BigEndian.PutUint64(id[:], run)
	binary.BigEndian.PutUint32(id[8:], uint32(block))
	return id
}

func corrupt(id blockID, problem string) error {
	return pgerr.New(pgerr.DataCorrupted, "block %d of spilled run %d %s",
		binary.BigEndian.Uint32(id[8:]), binary.BigEndian.Uint64(id[:])<<16>>16, problem).
		WithHint("Check the disk that holds the spill folder, and run the query again.")
}

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

type encrypter struct {
	aead     cipher.AEAD
	compress bool
}

func newEncrypter(compress bool) (*encrypter, error) {
	key := make([]byte, 16)
	_, _ = rand.Read(key) // It never fails.
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCM(block)
	return &encrypter{aead: aead, compress: compress}, err
}

// encrypt returns the disk form of block, in buffer if it fits.
func (s *encrypter) encrypt(buffer []byte, id blockID, block []byte) []byte {
	header := [headerSize]byte{formatVersion, uncompressed}
	if s.compress {
		buffer = slices.Grow(buffer[:0], encryptionOverhead+s2.MaxEncodedLen(len(block)))
		if packed := s2.Encode(buffer[headerSize:cap(buffer)], block); len(packed) < len(block) {
			header[1], block = compressedS2, packed // encrypted in place
		}
	}
	return s.aead.Seal(append(buffer[:0], header[:]...), id[:], block, header[:])
}

// decrypt reverses encrypt.
func (s *encrypter) decrypt(buffer []byte, id blockID, encrypted []byte) ([]byte, error) {
	if len(encrypted) < encryptionOverhead || encrypted[0] != formatVersion {
		return nil, corrupt(id, "has no valid header")
	}
	header, body := encrypted[:headerSize], encrypted[headerSize:]
	var err error
	if header[1] != compressedS2 {
		buffer, err = s.aead.Open(buffer[:0], id[:], body, header)
	} else {
		scratch := scratchPool.Get().(*[]byte)
		defer scratchPool.Put(scratch)
		*scratch, err = s.aead.Open((*scratch)[:0], id[:], body, header)
		if err == nil {
			buffer, err = s2.Decode(buffer[:cap(buffer)], *scratch)
		}
	}
	if err != nil {
		return nil, corrupt(id, "is damaged")
	}
	return buffer, nil
}
