package numeric

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// A packed value's first byte is scale×8 + size-1, followed by size bytes of the coefficient in little-endian two's
// complement, unless it is one of these.
const (
	packedPositive = 0xF8 + iota // then varints of the scale and the size, and the magnitude in big-endian bytes
	packedNegative               // likewise
	packedSpecial                // plus the form, and nothing follows

	maxPackedScale = packedPositive/8 - 1
)

// AppendPacked appends a compact form that keeps the scale, for Unpack. It may write to dst's spare capacity.
func (n Numeric) AppendPacked(dst []byte) []byte {
	if !n.narrow() || n.scale > maxPackedScale {
		return n.appendPackedWide(dst)
	}
	size := bits.Len64(uint64(n.coef^n.coef>>63))/8 + 1 // leaves room for the sign bit
	dst = append(dst, byte(int(n.scale)*8+size-1))
	return binary.LittleEndian.AppendUint64(dst, uint64(n.coef))[:len(dst)+size]
}

func (n Numeric) appendPackedWide(dst []byte) []byte {
	switch {
	case n.form != finite:
		return append(dst, packedSpecial+byte(n.form))
	case n.Sign() < 0:
		dst = append(dst, packedNegative)
	default:
		dst = append(dst, packedPositive)
	}
	coef := n.widened()
	size := (coef.BitLen() + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(n.scale))
	dst = binary.AppendUvarint(dst, uint64(size))
	dst = append(dst, make([]byte, size)...)
	coef.FillBytes(dst[len(dst)-size:])
	return dst
}

// Unpack returns the value that AppendPacked wrote at the start of src, and its size. It trusts src and keeps none of it.
func Unpack(src []byte) (n Numeric, size int) {
	tag := src[0]
	if tag >= packedPositive {
		return unpackWide(src)
	}
	size = int(tag%8) + 1
	var word uint64
	if len(src) > 8 {
		word = binary.LittleEndian.Uint64(src[1:])
	} else {
		for i := size; i > 0; i-- {
			word = word<<8 | uint64(src[i])
		}
	}
	excess := uint(64-8*size) % 64
	return Numeric{coef: int64(word<<excess) >> excess, scale: int32(tag / 8)}, 1 + size
}

func unpackWide(src []byte) (Numeric, int) {
	if src[0] >= packedSpecial {
		return Numeric{form: form(src[0] - packedSpecial)}, 1
	}
	scale, scaleBytes := binary.Uvarint(src[1:])
	size, sizeBytes := binary.Uvarint(src[1+scaleBytes:])
	start := 1 + scaleBytes + sizeBytes
	end := start + int(size)
	coef := new(big.Int).SetBytes(src[start:end])
	if src[0] == packedNegative {
		coef.Neg(coef)
	}
	return fromWide(coef, int32(scale)), end
}

// HeapSize returns the bytes that n points to, which are none for most values.
func (n *Numeric) HeapSize() int {
	if n.wide == nil {
		return 0
	}
	return len(n.wide.Bits()) * bits.UintSize / 8
}
