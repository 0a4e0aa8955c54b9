package jinja

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

func (s *state) binary(op string, a, b Value) Value {
	if op == "~" {
		return s.join([]Value{a, b}, Text{})
	}
	if op == "%" && is[Text](a) {
		return s.percent(s.text(a), b)
	}
	if op == "-" && strings.Contains(typeName(s.defined(a))+typeName(b), "dict_") {
		s.unsupported("a set operation on the keys or items of a dict")
	}
	if isNumber(s.defined(a)) && isNumber(s.defined(b)) {
		x, xInt := asInt(a)
		y, yInt := asInt(b)
		if xInt && yInt && (op != "**" || y.Sign() >= 0) {
			return mark(s.intOperation(op, x, y), marks(a, b))
		}
		return mark(s.floatOperation(op, s.float(a), s.float(b)), marks(a, b))
	}
	if op == "*" && isNumber(a) {
		a, b = b, a
	}
	switch kind := typeName(a); {
	case !oneOf(kind, "str", "list", "tuple"):
	case op == "*" && !s.bigInt(b).IsInt64():
		s.fail("the number is out of range")
	case op == "*":
		return s.repeat(a, max(0, s.integer(b)))
	case op != "+" || kind != typeName(s.defined(b)):
	case kind != "str":
		items := append(s.items(a), s.items(b)...)
		s.roomFor(len(items))
		return &list{kind: kind, items: items}
	case is[markup](a) || is[markup](b):
		return markup{s.join([]Value{s.escape(a), s.escape(b)}, Text{})}
	default:
		return s.join([]Value{a, b}, Text{})
	}
	return s.refuse("convert one side with | int or | string, or join text with ~", "%s does not apply to values of type %s and %s", op, typeName(a), typeName(b))
}

func (s *state) repeat(v Value, n int) Value {
	if l, ok := v.(*list); ok {
		s.roomFor(len(l.items) * n)
		return &list{kind: typeName(l), items: slices.Repeat(l.items, n)}
	}
	t := s.text(v)
	s.room(len(t.S) * n)
	if t.Spans == nil {
		return like(v, Text{S: strings.Repeat(t.S, n)})
	}
	var b Builder
	for range n {
		s.add(&b, t)
	}
	return like(v, b.Text())
}

func (s *state) bits(n int) {
	if n > maxBits {
		s.refuse("use smaller numbers", "a number has more than %d digits", maxDigits)
	}
	s.spend(n / 128)
}

func (s *state) intOperation(op string, x, y *big.Int) Value {
	z := new(big.Int)
	if y.Sign() == 0 && oneOf(op, "/", "//", "%") {
		s.fail("division by zero")
	}
	s.bits(max(x.BitLen(), y.BitLen()))
	switch op {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "/":
		s.spend(x.BitLen() / 4)
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		if x.Sign() == 0 && y.Sign() < 0 {
			f = math.Copysign(0, -1)
		}
		return s.finite(f)
	case "**":
		s.bits(max(0, x.BitLen()-1) * s.integer(y))
		z.Exp(x, y, nil)
	default:
		_, rest := z.QuoRem(x, y, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != y.Sign() {
			z.Sub(z, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == "%" {
			z = rest
		}
	}
	s.bits(z.BitLen())
	return z
}

func (s *state) finite(f float64) float64 {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		s.fail("the number is out of range")
	}
	return f
}

func (s *state) float(v Value) float64 {
	if f, ok := bare(s.number(v)).(float64); ok {
		return f
	}
	f, _ := new(big.Float).SetInt(s.bigInt(v)).Float64()
	return s.finite(f)
}

func (s *state) truncate(f float64) *big.Int {
	n, _ := big.NewFloat(s.finite(f)).Int(nil)
	return n
}

func (s *state) floatOperation(op string, x, y float64) float64 {
	if y == 0 && oneOf(op, "/", "//", "%") || op == "**" && x == 0 && y < 0 {
		s.fail("division by zero")
	}
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return s.power(x, y)
	}
	s.spend(8)
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest == 0 {
		rest = math.Copysign(0, y)
	} else if (y < 0) != (rest < 0) {
		rest, quotient = rest+y, quotient-1
	}
	switch floor := math.Floor(quotient); {
	case op == "%":
		return rest
	case quotient == 0:
		return math.Copysign(0, x/y)
	case quotient-floor > 0.5:
		return floor + 1
	default:
		return floor
	}
}

// power rounds correctly, as the C library under Python does and math.Pow does
// not. It takes x to each binary digit of y: by squaring above the point, and
// by square roots below it.
func (s *state) power(x, y float64) float64 {
	rough := math.Pow(x, y)
	if math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x) || math.IsNaN(y) {
		return rough
	}
	if s.finite(rough) == 0 || math.Abs(x) == 1 {
		return rough
	}
	wide := func(f float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(f) }
	result := wide(1)
	whole, fraction := math.Modf(math.Abs(y))
	for base := wide(math.Abs(x)); whole > 0; whole = math.Floor(whole / 2) {
		if s.spend(4); math.Mod(whole, 2) == 1 {
			result.Mul(result, base)
		}
		base.Mul(base, base)
	}
	for base := wide(math.Abs(x)); fraction > 0; {
		s.spend(40)
		base.Sqrt(base)
		if fraction *= 2; fraction >= 1 {
			fraction--
			result.Mul(result, base)
		}
	}
	if y < 0 {
		result.Quo(wide(1), result)
	}
	f, _ := result.Float64()
	return math.Copysign(f, rough)
}

// round is Python's: exact, with ties to the even digit.
func (s *state) round(v Value, digits int) Value {
	f, isFloat := bare(s.number(v)).(float64)
	if isFloat && (math.IsInf(f, 0) || math.IsNaN(f) || digits > 400) {
		return f
	}
	exact := new(big.Rat)
	if isFloat {
		exact.SetFloat64(f)
	} else if exact.SetInt(s.bigInt(v)); digits >= 0 {
		return s.bigInt(v)
	}
	digits = max(digits, -maxDigits)
	s.spend(50 + max(digits, -digits))
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(digits))
	exact.Mul(exact, scale)
	n, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if c := rest.Lsh(rest, 1).Cmp(exact.Denom()); c > 0 || c == 0 && n.Bit(0) == 1 {
		n.Add(n, big.NewInt(1))
	}
	if exact.Quo(exact.SetInt(n), scale); !isFloat {
		return exact.Num()
	}
	rounded, _ := exact.Float64()
	return math.Copysign(s.finite(rounded), f)
}
