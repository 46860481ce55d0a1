package value

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"
)

// parseNetwork reads an inet or a cidr, in all the short forms that PostgreSQL takes. For any other text the result is not valid.
func parseNetwork(text string, isCIDR bool) netip.Prefix {
	host, mask, masked := strings.Cut(text, "/")
	length, err := strconv.ParseUint(mask, 10, 8)
	if masked && err != nil {
		return netip.Prefix{}
	}
	bits := int(length)
	if strings.Contains(host, ":") {
		if len(mask) > 1 && mask[0] == '0' {
			return netip.Prefix{}
		}
		address := parseIPv6(host, masked)
		if !masked {
			bits = address.BitLen()
		}
		return netip.PrefixFrom(address, bits)
	}

	octets := parseOctets(host, isCIDR)
	switch {
	case len(octets) == 0 || len(octets) > 4:
		return netip.Prefix{}
	case !masked && isCIDR:
		bits = classfulBits(octets)
	case !masked:
		bits = 32
	}
	if !isCIDR && bits/8 > len(octets) {
		return netip.Prefix{}
	}
	var address [4]byte
	copy(address[:], octets)
	return netip.PrefixFrom(netip.AddrFrom4(address), bits)
}

// parseOctets reads the start of an IPv4 address, or returns nil. A cidr may be in hexadecimal, and an inet may end in a point.
func parseOctets(text string, isCIDR bool) (octets []byte) {
	if isCIDR && (strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")) {
		octets, err := hex.DecodeString(text[2:] + "0"[:len(text)%2])
		if err != nil {
			return nil
		}
		return octets
	}
	if !isCIDR {
		text = strings.TrimSuffix(text, ".")
	}
	for field := range strings.SplitSeq(text, ".") {
		octet, err := strconv.ParseUint(field, 10, 8)
		if err != nil {
			return nil
		}
		octets = append(octets, byte(octet))
	}
	return octets
}

// classfulBits returns the mask of a cidr that states none: that of its address class, widened to the octets that are written.
func classfulBits(octets []byte) int {
	bits := 8
	switch first := octets[0]; {
	case first == 224 && len(octets) == 1:
		return 4
	case first >= 240:
		bits = 32
	case first >= 224:
	case first >= 192:
		bits = 24
	case first >= 128:
		bits = 16
	}
	return max(bits, 8*len(octets))
}

// parseIPv6 is more lenient than the standard. An IPv4 ending may lack octets, and a colon or a point may dangle before a mask.
func parseIPv6(text string, masked bool) netip.Addr {
	end := strings.LastIndexByte(text, ':') + 1
	head, tail := text[:end], text[end:]
	switch {
	case strings.Contains(text, "%"), !masked && strings.HasSuffix(tail, "."):
		return netip.Addr{}
	case strings.Contains(tail, "."):
		octets := strings.Split(tail+strings.Repeat(".", max(3-strings.Count(tail, "."), 0)), ".")
		for i := range octets {
			if octets[i] == "" {
				octets[i] = "0"
			}
		}
		text = head + strings.Join(octets, ".")
	case masked && tail == "" && !strings.HasSuffix(head, "::") && !strings.Contains(head, "."):
		text = head[:len(head)-1]
	}
	address, _ := netip.ParseAddr(text) // A failure leaves it invalid.
	return address
}
