package jinja

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() *node) *node {
	n := p.node("tuple")
	first := item()
	if !p.at(",") {
		return first
	}
	n.args = []*node{first}
	for p.accept(",") && p.peek().kind != tokenEnd && !p.at(")") {
		n.args = append(n.args, item())
	}
	return n
}

// expression reads "a if b else c".
func (p *parser) expression() *node {
	p.enter()
	defer p.leave()
	n := p.or()
	for p.at("if") {
		choice := p.node("choice")
		p.next()
		choice.a, choice.b = n, p.or()
		if p.accept("else") {
			choice.c = p.expression()
		}
		n = choice
	}
	return n
}

// chain reads operands with left-associative operators between them.
func (p *parser) chain(kind string, operand func() *node, operators ...string) *node {
	n := operand()
	for slices.ContainsFunc(operators, func(op string) bool { return p.at(op) }) {
		parent := p.node(kind)
		parent.name = p.next().text
		parent.a, parent.b = n, operand()
		n = parent
	}
	return n
}

func (p *parser) or() *node      { return p.chain("logic", p.and, "or") }
func (p *parser) and() *node     { return p.chain("logic", p.not, "and") }
func (p *parser) sum() *node     { return p.chain("binary", p.concat, "+", "-") }
func (p *parser) concat() *node  { return p.chain("binary", p.product, "~") }
func (p *parser) product() *node { return p.chain("binary", p.power, "*", "/", "//", "%") }
func (p *parser) power() *node {
	return p.chain("binary", func() *node { return p.filters(p.unary()) }, "**")
}

func (p *parser) not() *node {
	if !p.at("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	n := p.node(p.next().text)
	n.a = p.not()
	return n
}

// comparison keeps each further operand in args, with its operator as name.
func (p *parser) comparison() *node {
	first := p.sum()
	var rest []*node
	for {
		op := p.peek().text
		if p.accept("not", "in") {
			op = "not in"
		} else if !oneOf(op, "==", "!=", "<", "<=", ">", ">=", "in") || !p.accept(op) {
			break
		}
		rest = append(rest, &node{kind: "operand", name: op, a: p.sum()})
	}
	if rest == nil {
		return first
	}
	return &node{kind: "compare", file: p.file, line: first.line, a: first, args: rest}
}

func (p *parser) unary() *node {
	if !p.at("-") && !p.at("+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	n := p.node("sign")
	n.name = p.next().text
	n.a = p.unary()
	return n
}

func (p *parser) primary() *node {
	n, t := p.node("constant"), p.peek()
	switch {
	case t.kind == tokenName:
		switch p.next(); t.text {
		case "true", "True", "false", "False":
			n.value = strings.EqualFold(t.text, "true")
		case "none", "None":
		default:
			n.kind, n.name = "name", t.text
			if oneOf(t.text, "loop", "caller", "varargs", "kwargs") {
				p.special = append(p.special, t.text)
			}
		}
	case t.kind == tokenString:
		var b strings.Builder
		for p.peek().kind == tokenString {
			quoted := p.next().text
			s, ok := Unescape(quoted[1 : len(quoted)-1])
			if !ok {
				panic(syntaxError(p.file, t.line, "the string has a malformed or unsupported backslash escape"))
			}
			b.WriteString(s)
		}
		n.value = plain(b.String())
	case t.kind == tokenInt:
		if len(t.text) > maxDigits {
			panic(syntaxError(p.file, t.line, "the number has more than %d digits", maxDigits))
		}
		n.value, _ = new(big.Int).SetString(strings.ReplaceAll(p.next().text, "_", ""), 0)
	case t.kind == tokenFloat:
		n.value, _ = strconv.ParseFloat(strings.ReplaceAll(p.next().text, "_", ""), 64)
	case p.accept("(", ")"):
		n.kind = "tuple"
	case p.accept("("):
		n = p.tuple(p.expression)
		p.expect(")")
	case p.accept("["):
		n.kind = "list"
		p.items("]", func() { n.args = append(n.args, p.expression()) })
	case p.accept("{"):
		n.kind = "dict"
		p.items("}", func() {
			n.args = append(n.args, p.expression())
			p.expect(":")
			n.args = append(n.args, p.expression())
		})
	default:
		panic(p.expected("an expression"))
	}
	return n
}

func (p *parser) items(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.at(closer) {
			p.expect(",")
		}
	}
}

// postfix reads a.name, a[b], a[args] (a slice) and a(args).
func (p *parser) postfix(n *node) *node {
	for p.at(".") || p.at("[") || p.at("(") {
		outer := p.node("item")
		outer.a = n
		switch {
		case p.at("("):
			outer.kind, outer.args = "invoke", p.arguments()
		case p.accept("["):
			p.subscript(outer)
		case p.accept(".") && p.peek().kind == tokenInt:
			outer.b = p.primary()
		default:
			outer.kind, outer.name = "attr", p.word()
		}
		n = outer
	}
	return n
}

func (p *parser) subscript(n *node) {
	if !p.at(":") {
		n.b = p.tuple(p.expression)
	}
	if p.at(":") {
		n.kind, n.args, n.b = "slice", []*node{n.b, nil, nil}, nil
		for i := 1; i < 3 && p.accept(":"); i++ {
			if !p.at(":") && !p.at("]") {
				n.args[i] = p.expression()
			}
		}
	}
	p.expect("]")
}

// arguments wraps keyword arguments, *args and **kwargs in nodes of their own.
func (p *parser) arguments() (args []*node) {
	p.expect("(")
	keywords := false
	p.items(")", func() {
		n := p.node("keyword")
		switch {
		case p.at("*") || p.at("**"):
			n.kind = p.next().text
			n.a = p.expression()
		case p.peek().kind == tokenName && p.tokens[1].text == "=":
			n.name, keywords = p.word(), true
			p.next()
			n.a = p.expression()
		case keywords:
			panic(p.expected("a keyword argument"))
		default:
			n = p.expression()
		}
		args = append(args, n)
	})
	return args
}

func (p *parser) filters(n *node) *node {
	for {
		switch {
		case p.accept("|"):
			n = p.filter(n)
		case p.accept("is"):
			n = p.test(n)
		case p.at("("):
			outer := p.node("invoke")
			outer.a, outer.args = n, p.arguments()
			n = outer
		default:
			return n
		}
	}
}

// filter reads "name(args)", applied to a. In a block, the innermost a is nil.
func (p *parser) filter(subject *node) *node {
	n := p.node("filter")
	for n.a, n.name = subject, p.word(); p.accept("."); {
		n.name += "." + p.word()
	}
	if p.at("(") {
		n.args = p.arguments()
	}
	p.known(n, p.s.filters)
	return n
}

// known refuses an unknown filter or test outside any condition, as Jinja2 does.
func (p *parser) known(n *node, table map[string]builtin) {
	if _, ok := table[n.name]; ok || p.soft > 0 {
		return
	}
	for _, t := range p.tokens {
		if t.kind == tokenEnd {
			break
		}
		if t.kind == tokenName && (t.text == "if" || t.text == "else") {
			return
		}
	}
	p.s.at = n
	p.s.find(table, n.kind, plain(n.name))
}

func (p *parser) test(subject *node) *node {
	negated := p.accept("not")
	n := p.node("test")
	n.a, n.name = subject, p.word()
	switch t := p.peek(); {
	case p.at("("):
		n.args = p.arguments()
	case p.at("else") || p.at("or") || p.at("and"):
	case p.at("is"):
		panic(p.expected("the end of the test"))
	case t.kind >= tokenName && t.kind <= tokenFloat || p.at("[") || p.at("{"):
		n.args = []*node{p.postfix(p.primary())}
	}
	p.known(n, p.s.tests)
	if negated {
		return &node{kind: "not", file: n.file, line: n.line, a: n}
	}
	return n
}
