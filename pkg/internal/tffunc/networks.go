package tffunc

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func addNetworks(all map[string]function.Function) {
	all["cidrhost"] = fixed(onNetwork(cidrHost), cty.String, cty.Number)
	all["cidrnetmask"] = fixed(onNetwork(cidrNetmask), cty.String)
	all["cidrsubnet"] = fixed(onNetwork(cidrSubnet), cty.String, cty.Number, cty.Number)
	all["cidrsubnets"] = define([]cty.Type{cty.String}, cty.Number, onNetwork(cidrSubnets))
}

// onNetwork parses the first argument as a network and the others as integers.
func onNetwork(impl func(netip.Prefix, []*big.Int) (cty.Value, error)) func([]cty.Value) (cty.Value, error) {
	return func(args []cty.Value) (cty.Value, error) {
		network, err := netip.ParsePrefix(withoutLeadingZeros(args[0].AsString()))
		if err != nil {
			return cty.NilVal, errors.New("the first argument is not a network in CIDR notation")
		}
		if network.Addr().Is4In6() {
			// Terraform treats these as IPv4 in some steps and IPv6 in others.
			return cty.DynamicVal, nil
		}
		var numbers []*big.Int
		for _, arg := range args[1:] {
			f := arg.AsBigFloat()
			if !f.IsInt() || f.MantExp(nil) > 129 {
				return cty.NilVal, errors.New("a whole number that fits an address is required")
			}
			n, _ := f.Int(nil)
			numbers = append(numbers, n)
		}
		return impl(network.Masked(), numbers)
	}
}

// withoutLeadingZeros lets 010.0.0.0/08 through, as Terraform does.
func withoutLeadingZeros(text string) string {
	var out strings.Builder
	start := true
	for i := range len(text) {
		c := text[i]
		if start && c == '0' && i+1 < len(text) && text[i+1] >= '0' && text[i+1] <= '9' {
			continue
		}
		start = c == '.' || c == '/' || c == ':'
		out.WriteByte(c)
	}
	return out.String()
}

// size is the number of addresses under a prefix length of the network's family.
func size(network netip.Prefix, bits int) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(network.Addr().BitLen()-bits))
}

// address is the network's nth address, and an error if it has none.
func address(network netip.Prefix, n *big.Int) (netip.Addr, error) {
	if n.Sign() < 0 || n.Cmp(size(network, network.Bits())) >= 0 {
		return netip.Addr{}, fmt.Errorf("a /%d network is too small", network.Bits())
	}
	bytes := network.Addr().AsSlice()
	sum := new(big.Int).SetBytes(bytes)
	found, _ := netip.AddrFromSlice(sum.Add(sum, n).FillBytes(bytes))
	return found, nil
}

func cidrHost(network netip.Prefix, numbers []*big.Int) (cty.Value, error) {
	n := numbers[0]
	if n.Sign() < 0 {
		n.Add(n, size(network, network.Bits()))
	}
	host, err := address(network, n)
	return cty.StringVal(host.String()), err
}

func cidrNetmask(network netip.Prefix, _ []*big.Int) (cty.Value, error) {
	if !network.Addr().Is4() {
		return cty.NilVal, errors.New("only an IPv4 network has a netmask")
	}
	return cty.StringVal(net.IP(net.CIDRMask(network.Bits(), 32)).String()), nil
}

func extend(network netip.Prefix, by *big.Int) (int, error) {
	if by.Cmp(big.NewInt(int64(network.Addr().BitLen()-network.Bits()))) > 0 {
		return 0, fmt.Errorf("a /%d network is too small", network.Bits())
	}
	return network.Bits() + int(by.Int64()), nil
}

func cidrSubnet(network netip.Prefix, numbers []*big.Int) (cty.Value, error) {
	if numbers[0].Sign() < 0 || numbers[1].Sign() < 0 {
		// Terraform gives accidental results here, not errors.
		return cty.DynamicVal, nil
	}
	bits, err := extend(network, numbers[0])
	if err != nil {
		return cty.NilVal, err
	}
	first, err := address(network, numbers[1].Mul(numbers[1], size(network, bits)))
	return cty.StringVal(netip.PrefixFrom(first, bits).String()), err
}

func cidrSubnets(network netip.Prefix, numbers []*big.Int) (cty.Value, error) {
	if len(numbers) == 0 {
		return cty.ListValEmpty(cty.String), nil
	}
	var subnets []cty.Value
	next := new(big.Int)
	for _, by := range numbers {
		bits, err := extend(network, by)
		if err != nil || by.Sign() < 1 {
			return cty.NilVal, errors.New("each subnet must add at least one bit, and fit the address")
		}
		if by.Int64() > 32 {
			// Terraform and OpenTofu have different limits.
			return cty.DynamicVal, nil
		}
		step := size(network, bits)
		if over := new(big.Int).Mod(next, step); over.Sign() > 0 {
			next.Add(next, over.Sub(step, over))
		}
		first, err := address(network, next)
		if err != nil {
			return cty.NilVal, err
		}
		subnets = append(subnets, cty.StringVal(netip.PrefixFrom(first, bits).String()))
		next.Add(next, step)
	}
	return cty.ListVal(subnets), nil
}
