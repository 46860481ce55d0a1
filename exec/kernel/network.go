package kernel

import (
	endian "encoding/binary"
	"math/bits"
	"net/netip"
	"strconv"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(networkTest(func(a, b netip.Prefix) bool { return a.Bits() > b.Bits() && a.Overlaps(b) }), "<<(inet,inet)")
	register(networkTest(func(a, b netip.Prefix) bool { return a.Bits() >= b.Bits() && a.Overlaps(b) }), "<<=(inet,inet)")
	register(networkTest(func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && a.Overlaps(b) }), ">>(inet,inet)")
	register(networkTest(func(a, b netip.Prefix) bool { return a.Bits() <= b.Bits() && a.Overlaps(b) }), ">>=(inet,inet)")
	register(networkTest(netip.Prefix.Overlaps), "&&(inet,inet)")
	register(networkTest(isSameFamily), "inet_same_family(inet,inet)")

	register(unary(func(a []byte) (int64, error) { return int64(value.ReadNetwork(a).Bits()), nil }), "masklen(inet)")
	register(unary(func(a []byte) (int64, error) { return 4 + 2*value.Truth(value.ReadNetwork(a).Addr().Is6()), nil }), "family(inet)")
	register(ofNetwork(func(dst []byte, p netip.Prefix) []byte { return value.AppendAddress(dst, p.Addr()) }), "host(inet)")
	register(ofNetwork(value.AppendPrefix), "text(inet)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return value.Inet.Codec.AppendText(dst, args[0], int(row), nil), nil
	}), "abbrev(inet)")
	register(appending(appendAbbreviatedNetwork), "abbrev(cidr)")

	register(mappingNetwork(netip.Prefix.Masked), "network(inet)", "cidr(inet)")
	register(mappingNetwork(func(p netip.Prefix) netip.Prefix { return wholeAddress(p, hostMask(p).not()) }), "netmask(inet)")
	register(mappingNetwork(func(p netip.Prefix) netip.Prefix { return wholeAddress(p, hostMask(p)) }), "hostmask(inet)")
	register(mappingNetwork(func(p netip.Prefix) netip.Prefix { return withAddress(p, addressOf(p).or(hostMask(p))) }), "broadcast(inet)")
	register(mappingNetwork(func(p netip.Prefix) netip.Prefix { return withAddress(p, addressOf(p).not()) }), "~(inet)")
	register(withInteger(setMaskLength), "set_masklen(inet,int4)")
	register(withInteger(func(p netip.Prefix, length int64) (netip.Prefix, error) {
		p, err := setMaskLength(p, length)
		return p.Masked(), err
	}), "set_masklen(cidr,int4)")

	register(combiningNetworks("cannot AND inet values of different sizes", bitwiseOfNetworks(addressBits.and)), "&(inet,inet)")
	register(combiningNetworks("cannot OR inet values of different sizes", bitwiseOfNetworks(addressBits.or)), "|(inet,inet)")
	register(combiningNetworks("cannot merge addresses from different families", commonNetwork), "inet_merge(inet,inet)")
	registerCommutative("+", "inet", "int8", withInteger(offsetAddress))
	register(withInteger(func(p netip.Prefix, n int64) (netip.Prefix, error) { return offsetAddress(p, -n) }), "-(inet,int8)")
	register(binary(addressDistance), "-(inet,inet)")
}

var errAddressRange = pgerr.New(pgerr.NumericValueOutOfRange, "result is out of range")

// addressBits is an address as a number. An IPv4 address is its lowest 32 bits.
type addressBits struct{ high, low uint64 }

func (a addressBits) not() addressBits { return addressBits{^a.high, ^a.low} }
func (a addressBits) and(b addressBits) addressBits {
	return addressBits{a.high & b.high, a.low & b.low}
}
func (a addressBits) or(b addressBits) addressBits {
	return addressBits{a.high | b.high, a.low | b.low}
}

func addressOf(p netip.Prefix) addressBits {
	b := p.Addr().As16()
	if p.Addr().Is4() {
		return addressBits{low: uint64(endian.BigEndian.Uint32(b[12:]))}
	}
	return addressBits{endian.BigEndian.Uint64(b[:]), endian.BigEndian.Uint64(b[8:])}
}

// withAddress returns p with another address, cut to the size of its family.
func withAddress(p netip.Prefix, a addressBits) netip.Prefix {
	var b [16]byte
	endian.BigEndian.PutUint64(b[:], a.high)
	endian.BigEndian.PutUint64(b[8:], a.low)
	address, _ := netip.AddrFromSlice(b[len(b)-p.Addr().BitLen()/8:])
	return netip.PrefixFrom(address, p.Bits())
}

// wholeAddress is withAddress for a result that has no mask.
func wholeAddress(p netip.Prefix, a addressBits) netip.Prefix {
	return netip.PrefixFrom(withAddress(p, a).Addr(), p.Addr().BitLen())
}

func hostMask(p netip.Prefix) addressBits {
	length := p.Addr().BitLen() - p.Bits()
	return addressBits{1<<max(length-64, 0) - 1, 1<<length - 1}
}

func isSameFamily(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() }

func networkTest(test func(a, b netip.Prefix) bool) Factory {
	return binary(func(a, b []byte) (int64, error) {
		return value.Truth(test(value.ReadNetwork(a), value.ReadNetwork(b))), nil
	})
}

func ofNetwork(appendResult func([]byte, netip.Prefix) []byte) Factory {
	return appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendResult(dst, value.ReadNetwork(args[0].Bytes[row])), nil
	})
}

func mappingNetwork(f func(netip.Prefix) netip.Prefix) Factory {
	return ofNetwork(func(dst []byte, p netip.Prefix) []byte { return value.AppendNetwork(dst, f(p)) })
}

func withInteger(f func(netip.Prefix, int64) (netip.Prefix, error)) Factory {
	return appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		p, err := f(value.ReadNetwork(args[0].Bytes[row]), args[1].Ints[row])
		if err != nil {
			return nil, err
		}
		return value.AppendNetwork(dst, p), nil
	})
}

// combiningNetworks lifts a function of two addresses of one family. mismatch is the message for any others.
func combiningNetworks(mismatch string, combine func(a, b netip.Prefix) netip.Prefix) Factory {
	return appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		a, b := value.ReadNetwork(args[0].Bytes[row]), value.ReadNetwork(args[1].Bytes[row])
		if !isSameFamily(a, b) {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "%s", mismatch)
		}
		return value.AppendNetwork(dst, combine(a, b)), nil
	})
}

func bitwiseOfNetworks(operation func(a, b addressBits) addressBits) func(a, b netip.Prefix) netip.Prefix {
	return func(a, b netip.Prefix) netip.Prefix {
		return netip.PrefixFrom(withAddress(a, operation(addressOf(a), addressOf(b))).Addr(), max(a.Bits(), b.Bits()))
	}
}

// commonNetwork returns the smallest network that holds both.
func commonNetwork(a, b netip.Prefix) netip.Prefix {
	x, y := addressOf(a), addressOf(b)
	differing := bits.Len64(x.low ^ y.low)
	if x.high != y.high {
		differing = 64 + bits.Len64(x.high^y.high)
	}
	return netip.PrefixFrom(a.Addr(), min(a.Bits(), b.Bits(), a.Addr().BitLen()-differing)).Masked()
}

func setMaskLength(p netip.Prefix, length int64) (netip.Prefix, error) {
	longest := int64(p.Addr().BitLen())
	if length == -1 {
		length = longest
	}
	if length < 0 || length > longest {
		return p, pgerr.New(pgerr.InvalidParameterValue, "invalid mask length: %d", length)
	}
	return netip.PrefixFrom(p.Addr(), int(length)), nil
}

func offsetAddress(p netip.Prefix, n int64) (netip.Prefix, error) {
	a := addressOf(p)
	low, carry := bits.Add64(a.low, uint64(n), 0)
	high, carry := bits.Add64(a.high, uint64(n>>63), carry)
	sum := addressBits{high, low}
	p = withAddress(p, sum)
	// Adding a negative number carries, unless the sum is below zero.
	if carry != uint64(n)>>63 || addressOf(p) != sum {
		return p, errAddressRange
	}
	return p, nil
}

// addressDistance subtracts modulo 2¹²⁸, as PostgreSQL does.
func addressDistance(from, to []byte) (int64, error) {
	p, q := value.ReadNetwork(from), value.ReadNetwork(to)
	if !isSameFamily(p, q) {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "cannot subtract inet values of different sizes")
	}
	a, b := addressOf(p), addressOf(q)
	low, borrow := bits.Sub64(a.low, b.low, 0)
	if high, _ := bits.Sub64(a.high, b.high, borrow); int64(high) != int64(low)>>63 {
		return 0, errAddressRange
	}
	return int64(low), nil
}

// appendAbbreviatedNetwork leaves out the octets that are past the mask, as in "10.1/16". PostgreSQL shortens IPv6 by no set rule.
func appendAbbreviatedNetwork(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	p := value.ReadNetwork(args[0].Bytes[row])
	if !p.Addr().Is4() {
		return nil, ErrDelegate
	}
	for _, octet := range p.Addr().AsSlice()[:max((p.Bits()+7)/8, 1)] {
		dst = append(strconv.AppendInt(dst, int64(octet), 10), '.')
	}
	dst[len(dst)-1] = '/'
	return strconv.AppendInt(dst, int64(p.Bits()), 10), nil
}
