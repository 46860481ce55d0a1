package spillstore

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// Encrypting a block copies it, and so does Badger. So a block of memory.Large bytes, which is one record, is written in segments,
// straight from where its key and payload are. It is read into memory of its own, which is never used again.
//
//	segment 0    the block's size
//	1, 2, …      its bytes, each segment encrypted as a block would be
const segmentSize = 256 * memory.KB

func (id blockID) segment(number int) blockID {
	binary.BigEndian.PutUint16(id[:], uint16(number))
	return id
}

func totalSize(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// recordParts returns a record in pieces that share the bytes of its key and payload.
func recordParts(key, payload []byte) [][]byte {
	return [][]byte{binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(key))), uint64(len(payload))), key, payload}
}

// save encrypts the block that some parts make up, and gives it to put, whole or a segment at a time.
func (s *encrypter) save(id blockID, parts [][]byte, put func(id blockID, encrypted []byte) error) error {
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	size := totalSize(parts)
	if len(parts) == 1 && size < memory.Large {
		*scratch = s.encrypt(*scratch, id, parts[0])
		return put(id, *scratch)
	}
	header := []byte{formatVersion, segmented}
	if err := put(id, s.aead.Seal(slices.Clone(header), id[:], binary.BigEndian.AppendUint64(nil, uint64(size)), header)); err != nil {
		return err
	}
	number := 0
	for _, part := range parts {
		for segment := range slices.Chunk(part, segmentSize) {
			number++
			if number > math.MaxUint16 {
				return pgerr.New(pgerr.ProgramLimitExceeded, "a row of %s is too large to spill", memory.Format(int64(size)))
			}
			*scratch = s.encrypt(*scratch, id.segment(number), segment)
			if err := put(id.segment(number), *scratch); err != nil {
				return err
			}
		}
	}
	return nil
}

// getter passes a block or a segment to use, as it is on disk. use must not keep it.
type getter func(id blockID, use func(encrypted []byte)) error

// load reverses save. It uses buffer for a block that fits it, and is not in segments.
func (s *encrypter) load(id blockID, buffer []byte, get getter) ([]byte, error) {
	block, isSegmented, err := s.loadOne(id, buffer, get)
	if err != nil || !isSegmented {
		return block, err
	}
	block = memory.Alloc(int(binary.BigEndian.Uint64(block)))
	for number, rest := 1, block; len(rest) > 0; number++ {
		segment, _, err := s.loadOne(id.segment(number), rest, get)
		if err != nil {
			return nil, err
		}
		rest = rest[len(segment):]
	}
	return block, nil
}

func (s *encrypter) loadOne(id blockID, buffer []byte, get getter) (block []byte, isSegmented bool, err error) {
	var damage error
	err = get(id, func(encrypted []byte) {
		block, damage = s.decrypt(buffer, id, encrypted)
		isSegmented = damage == nil && encrypted[1] == segmented
	})
	if err == nil && block == nil && damage == nil {
		// Badger reports a failed read of its value log as an empty value.
		damage = corrupt(id, "is empty")
	}
	return block, isSegmented, cmp.Or(err, damage)
}
