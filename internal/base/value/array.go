package value

import (
	"encoding/binary"
	"math"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// An array is three 4-byte words (the number of dimensions, whether it has a NULL, the element type), two more for each
// dimension (its length, its lower bound), and the elements as parts. The empty array has no dimensions.
const (
	arrayHeaderSize = 12
	// MaxDimensions is the most that an array has.
	MaxDimensions = 6
	// MaxArraySize is the most elements that an array has.
	MaxArraySize = 1<<27 - 1
)

// ErrArrayTooLarge reports more than MaxArraySize elements.
var ErrArrayTooLarge = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxArraySize)

// Dimension is the extent of an array along one subscript.
type Dimension struct{ Length, Lower int32 }

// Upper returns the last subscript.
func (d Dimension) Upper() int32 { return d.Lower + d.Length - 1 }

// CheckDimensions fails if an array cannot have the dimensions.
func CheckDimensions(dims []Dimension) error {
	count := int64(1)
	for _, d := range dims {
		count *= int64(d.Length)
		if d.Length < 0 || count > MaxArraySize {
			return ErrArrayTooLarge
		}
	}
	for _, d := range dims {
		if int64(d.Lower)+int64(d.Length) > math.MaxInt32 {
			return pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return nil
}

// ElementCount returns the size of an array with the dimensions.
func ElementCount(dims []Dimension) int {
	count := min(len(dims), 1)
	for _, d := range dims {
		count *= int(d.Length)
	}
	return count
}

// AppendDimensions appends an array's dimensions to dims.
func AppendDimensions(dims []Dimension, data []byte) []Dimension {
	for header := data[arrayHeaderSize:elementsStart(data)]; len(header) > 0; header = header[8:] {
		dims = append(dims, Dimension{int32At(header, 0), int32At(header, 4)})
	}
	return dims
}

func elementsStart(data []byte) int { return arrayHeaderSize + 8*int(int32At(data, 0)) }

// ReadArray makes elements an array's elements, and returns its dimensions. elements.Type must be the element type, or a
// domain's base type. Bytes alias data.
func ReadArray(data []byte, elements *Vector) []Dimension {
	ReadElements(data, elements)
	return AppendDimensions(make([]Dimension, 0, MaxDimensions), data) // Inlined, so this is on the caller's stack.
}

// ReadElements is ReadArray for a caller that needs no dimensions.
func ReadElements(data []byte, elements *Vector) {
	elements.Resize(ElementCount(AppendDimensions(make([]Dimension, 0, MaxDimensions), data)))
	data = data[elementsStart(data):]
	for i := range elements.Nulls {
		var part []byte
		part, data = cutPart(data)
		readPart(elements, i, part)
	}
}

// ReadFixedElement reads the element at a position in constant time, if the elements are numbers of one width and none is NULL.
func ReadFixedElement(data []byte, at int, v *Vector, row int) bool {
	if hasNulls := data[7] != 0; hasNulls || v.Type.Layout != IntLayout && v.Type.Layout != FloatLayout {
		return false
	}
	data = data[elementsStart(data):]
	part, _ := cutPart(data[at*(4+int(int32At(data, 0))):])
	readPart(v, row, part)
	return true
}

// AppendArray appends the array with the dimensions and all of the elements. If there are none, it is the empty array.
func AppendArray(dst []byte, dims []Dimension, elements *Vector) []byte {
	start := len(dst)
	dst = appendArrayHeader(dst, dims, elements.Type)
	for i := range ElementCount(dims) {
		dst = appendPart(dst, elements, i)
		if elements.Nulls[i] {
			markNulls(dst[start:])
		}
	}
	return dst
}

// ArrayOfCopies returns the start of an array whose elements are all one value, and the bytes that follow for each of them.
func ArrayOfCopies(dims []Dimension, v *Vector, row int) (header, element []byte) {
	header = appendArrayHeader(nil, dims, v.Type)
	if v.Nulls[row] && ElementCount(dims) > 0 {
		markNulls(header)
	}
	return header, appendPart(nil, v, row)
}

func appendArrayHeader(dst []byte, dims []Dimension, element *Type) []byte {
	if ElementCount(dims) == 0 {
		dims = nil
	}
	dst = appendInt32(appendInt32(appendInt32(dst, int32(len(dims))), 0), int32(element.OID))
	for _, d := range dims {
		dst = appendInt32(appendInt32(dst, d.Length), d.Lower)
	}
	return dst
}

func markNulls(array []byte) { array[7] = 1 }

// DefineArray gives t, an array type whose Element is set, its Codec.
func DefineArray(t *Type) { t.Codec = arrayCodec{element: t.Element} }

type arrayCodec struct {
	element *Type
	spaced  bool // see DefineVector
}

func (a arrayCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if err := a.checkHeader(data); err != nil {
		return err
	}
	dims := AppendDimensions(make([]Dimension, 0, MaxDimensions), data)
	if err := CheckDimensions(dims); err != nil {
		return err
	}
	c := borrowCell()
	defer c.release()
	c.buffer = appendArrayHeader(c.buffer[:0], dims, a.element)
	rest := data[elementsStart(data):]
	for range ElementCount(dims) {
		var err error
		rest, err = c.receive(a.element, rest)
		if err != nil {
			return err
		}
		if c.Nulls[0] {
			markNulls(c.buffer)
		}
	}
	if len(rest) > 0 {
		return wrongByteCount(len(data), len(data)-len(rest))
	}
	v.Bytes[row] = c.received(data)
	return nil
}

func (a arrayCodec) checkHeader(data []byte) error {
	if len(data) < arrayHeaderSize {
		return errShortMessage
	}
	switch n, flags, oid := int32At(data, 0), int32At(data, 4), OID(int32At(data, 8)); {
	case n < 0:
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", n)
	case n > MaxDimensions:
		return pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)",
			n, MaxDimensions)
	case flags != 0 && flags != 1:
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case otherBuiltin(oid, a.element):
		return pgerr.New(pgerr.DatatypeMismatch, "binary data has array element type %d (%s) instead of expected %d (%s)",
			oid, nativeName(oid), a.element.OID, a.element)
	case len(data) < elementsStart(data):
		return errShortMessage
	}
	return nil
}

// otherBuiltin reports whether an OID in binary input is certainly not t's. As in PostgreSQL, only the OIDs of built-in
// types are trusted to mean the same everywhere.
func otherBuiltin(oid OID, t *Type) bool {
	const firstUnstableOID = 10000
	return oid != t.OID && oid < firstUnstableOID && t.OID < firstUnstableOID
}

func nativeName(oid OID) string {
	if t := lists.Find(native, func(t *Type) bool { return t.OID == oid }); t != nil {
		return t.SQLName
	}
	return "???"
}

func (a arrayCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	data, start := v.Bytes[row], len(dst)
	if a.spaced && len(data) == arrayHeaderSize { // Even an empty vector has its dimension.
		dst = append(appendInt32(dst, 1), make([]byte, arrayHeaderSize+4)...)
	} else if element := a.element.Underlying(); element.IsArray() || element.IsRecord() {
		c := borrowCell()
		defer c.release()
		dst = append(dst, data[:elementsStart(data)]...)
		for rest := data[elementsStart(data):]; len(rest) > 0; {
			dst, rest = c.appendSent(dst, element, rest)
		}
	} else {
		dst = append(dst, data...)
	}
	binary.BigEndian.PutUint32(dst[start+8:], uint32(a.element.OID))
	return dst
}
