package value

import (
	"net/netip"
	"strconv"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// Network addresses. An inet is a host and the length of its network's mask, and a cidr has no bits set past that length.
var (
	Inet = builtin(869, "inet", "inet", BytesLayout, networkCodec{})
	CIDR = builtin(650, "cidr", "cidr", BytesLayout, networkCodec{isCIDR: true})
)

// Both are held in PostgreSQL's binary form: a byte each for the family, the length of the mask, whether it is a cidr and the size
// of the address, and then the address. The third is corrected only on output, so relabelling a cidr copies nothing.
const (
	networkHeaderSize = 4
	maxNetworkSize    = networkHeaderSize + 16

	familyIPv4, familyIPv6 = 2, 3
)

// ReadNetwork returns an inet or a cidr.
func ReadNetwork(data []byte) netip.Prefix {
	address, _ := netip.AddrFromSlice(data[networkHeaderSize:])
	return netip.PrefixFrom(address, int(data[1]))
}

// AppendNetwork appends an inet or a cidr.
func AppendNetwork(dst []byte, p netip.Prefix) []byte {
	family, size := byte(familyIPv6), p.Addr().BitLen()/8
	if p.Addr().Is4() {
		family = familyIPv4
	}
	address := p.Addr().As16()
	return append(append(dst, family, byte(p.Bits()), 0, byte(size)), address[len(address)-size:]...)
}

// AppendAddress appends an address as PostgreSQL writes it.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	// An address in which only the last 32 bits are set is written as ::1.2.3.4, unless it is as short as ::1.
	if b := address.As16(); address.Is6() && [12]byte(b[:12]) == [12]byte{} && b[12]|b[13] != 0 {
		return netip.AddrFrom4([4]byte(b[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

// AppendPrefix appends an address and the length of its mask.
func AppendPrefix(dst []byte, p netip.Prefix) []byte {
	return strconv.AppendInt(append(AppendAddress(dst, p.Addr()), '/'), int64(p.Bits()), 10)
}

type networkCodec struct{ isCIDR bool }

const hostBitsDetail = "Value has bits set to right of mask."

func (c networkCodec) name() string { return [...]string{"inet", "cidr"}[Truth(c.isCIDR)] }

func (c networkCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	p := parseNetwork(string(text), c.isCIDR)
	switch {
	case !p.IsValid():
		return syntaxError(c.name(), text)
	case c.isCIDR && p != p.Masked():
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).WithDetail(hostBitsDetail)
	}
	v.Bytes[row] = AppendNetwork(make([]byte, 0, maxNetworkSize), p)
	return nil
}

func (c networkCodec) ParseBinary(v *Vector, row int, data []byte) error {
	invalid := func(part string) error {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "%s" value`, part, c.name())
	}
	if len(data) < networkHeaderSize {
		return errShortMessage
	}
	family, size := data[0], 4
	if family == familyIPv6 {
		size = 16
	}
	switch {
	case family != familyIPv4 && family != familyIPv6:
		return invalid("address family")
	case int(data[1]) > 8*size:
		return invalid("bits")
	case int(data[3]) != size:
		return invalid("length")
	case len(data) != networkHeaderSize+size:
		return wrongByteCount(len(data), networkHeaderSize+size)
	case c.isCIDR && ReadNetwork(data) != ReadNetwork(data).Masked():
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid external "cidr" value`).WithDetail(hostBitsDetail)
	}
	v.Bytes[row] = data
	return nil
}

func (c networkCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	p := ReadNetwork(v.Bytes[row])
	if p.IsSingleIP() && !c.isCIDR {
		return AppendAddress(dst, p.Addr())
	}
	return AppendPrefix(dst, p)
}

func (c networkCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	data := v.Bytes[row]
	return append(append(dst, data[0], data[1], byte(Truth(c.isCIDR))), data[3:]...)
}

func (c networkCodec) Compare(a, b []byte, _ *collate.Collator) int { return compareKeys(c, a, b) }

// AppendKey orders addresses by family, network, length of mask, and host.
func (networkCodec) AppendKey(dst, data []byte, _ *collate.Collator) []byte {
	host, network := data[networkHeaderSize:], ReadNetwork(data).Masked().Addr().As16()
	dst = append(append(dst, data[0]), network[len(network)-len(host):]...)
	return append(append(dst, data[1]), host...)
}
