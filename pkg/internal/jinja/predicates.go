package jinja

import "math/big"

// defineTests defines what follows "is".
func (s *state) defineTests() {
	for name, test := range map[string]func(Value) bool{
		"defined":   func(v Value) bool { return !is[undefined](v) },
		"undefined": is[undefined],
		"none":      func(v Value) bool { return v == nil },
		"boolean":   is[bool],
		"true":      func(v Value) bool { return is[bool](v) && truth(v) },
		"false":     func(v Value) bool { return is[bool](v) && !truth(v) },
		"integer":   is[*big.Int],
		"float":     is[float64],
		"number":    isNumber,
		"mapping":   is[*Dict],
		"escaped":   is[markup],
		"string":    func(v Value) bool { return typeName(v) == "str" },
		"callable":  func(v Value) bool { return oneOf(typeName(v), "function", "loop", "undefined") },
		"sequence":  func(v Value) bool { return oneOf(typeName(v), "str", "list", "tuple", "range", "dict", "undefined") },
		"iterable": func(v Value) bool {
			return is[*list](v) || oneOf(typeName(v), "str", "dict", "generator", "loop", "undefined")
		},
		"odd":    func(v Value) bool { return s.equal(s.binary("%", v, Int(2)), Int(1)) },
		"even":   func(v Value) bool { return s.equal(s.binary("%", v, Int(2)), Int(0)) },
		"lower":  func(v Value) bool { return truth(s.methods["str.islower"](s.str(v), arguments{})) },
		"upper":  func(v Value) bool { return truth(s.methods["str.isupper"](s.str(v), arguments{})) },
		"filter": func(v Value) bool { return s.filters[s.key(v)[1:]] != nil },
		"test":   func(v Value) bool { return s.tests[s.key(v)[1:]] != nil },
	} {
		s.define(s.tests, name, "", func(v Value, _ []Value) Value { return test(v) })
	}
	for op, names := range map[string]string{"==": "eq equalto", "!=": "ne", "<": "lt lessthan", "<=": "le", ">": "gt greaterthan", ">=": "ge", "in": ""} {
		s.define(s.tests, op+" "+names, "seq", func(v Value, p []Value) Value { return s.compare(op, v, p[0]) })
	}
	s.define(s.tests, "divisibleby", "num", func(v Value, p []Value) Value { return s.equal(s.binary("%", v, p[0]), Int(0)) })
	s.define(s.tests, "sameas", "other", func(v Value, p []Value) Value {
		switch kind := typeName(v); {
		case kind != typeName(p[0]):
			return false
		case oneOf(kind, "None", "bool", "list", "dict"):
			return bare(v) == bare(p[0])
		}
		return s.unsupported("sameas on two values of type %s", typeName(v))
	})
}
