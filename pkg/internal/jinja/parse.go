package jinja

import (
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// node is a statement or an expression. The function that parses a kind says
// how it uses the fields.
type node struct {
	kind, name string
	file       string
	line       int
	value      Value
	a, b, c    *node
	args       []*node
	body, alt  []*node
	flag       bool
	// uses holds the names that the body of a loop or macro reads.
	uses map[string]bool
}

type template struct {
	body   []*node
	blocks map[string]*node
}

type parser struct {
	s      *state
	file   string
	tokens []token
	blocks map[string]*node
	depth  int
	// soft counts enclosing conditions, in which an unknown filter is an error
	// only if it is reached.
	soft int
	// special lists the reads of loop, caller, varargs and kwargs.
	special []string
}

func oneOf(s string, options ...string) bool { return slices.Contains(options, s) }

func (s *state) parse(file, source string) *template {
	l := &lexer{file: file, rest: strings.TrimSuffix(source, "\n"), line: 1}
	for more := true; more; {
		more = l.step()
	}
	p := &parser{s: s, file: file, tokens: l.tokens, blocks: map[string]*node{}}
	body, _ := p.statements(nil)
	return &template{declare(body, nil), p.blocks}
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// at reports whether the next tokens are these operators or words.
func (p *parser) at(words ...string) bool {
	for i, w := range words {
		if t := p.tokens[i]; t.text != w || t.kind != tokenName && t.kind != tokenOperator {
			return false
		}
	}
	return true
}

func (p *parser) accept(words ...string) bool {
	ok := p.at(words...)
	if ok {
		p.tokens = p.tokens[len(words):]
	}
	return ok
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		panic(p.expected(`"` + word + `"`))
	}
}

func (p *parser) expected(what string) diag.Diagnostic {
	return syntaxError(p.file, p.peek().line, "expected %s, found %.40q", what, p.peek().text)
}

func (p *parser) word() string {
	if p.peek().kind != tokenName {
		panic(p.expected("a name"))
	}
	return p.next().text
}

func (p *parser) end() {
	if p.peek().kind != tokenEnd {
		panic(p.expected("the end of the tag"))
	}
	p.next()
}

func (p *parser) node(kind string) *node { return &node{kind: kind, file: p.file, line: p.peek().line} }

func (p *parser) enter() {
	if p.depth++; p.depth > maxNesting {
		panic(diag.Errorf("the syntax nests more than %d levels deep", maxNesting).At(p.file, p.peek().line).Fix("name the inner parts with {%% set %%}"))
	}
}

func (p *parser) leave() { p.depth-- }

// statements reads up to one of the tags in stops, which closes owner.
func (p *parser) statements(owner *node, stops ...string) (body []*node, stop string) {
	p.enter()
	defer p.leave()
	if owner != nil {
		p.accept(":")
		p.end()
	}
	for {
		n := p.node("data")
		switch t := p.next(); t.kind {
		case tokenEOF:
			if owner != nil {
				panic(syntaxError(p.file, owner.line, "{%% %s %%} has no {%% %s %%}", owner.kind, stops[len(stops)-1]))
			}
			return body, ""
		case tokenData:
			n.name = t.text
		case tokenPrint:
			n.kind, n.a = "print", p.tuple(p.expression)
			p.end()
		default:
			if n.kind = p.word(); oneOf(n.kind, stops...) {
				return body, n.kind
			}
			p.statement(n)
			p.end()
		}
		body = append(body, n)
	}
}

// tracked runs parse and notes in n.uses which special names it read.
func (p *parser) tracked(n *node, parse func()) {
	from, soft := len(p.special), p.soft
	p.soft = 0
	parse()
	p.soft, n.uses = soft, map[string]bool{}
	for _, name := range p.special[from:] {
		n.uses[name] = true
	}
}

func (p *parser) statement(n *node) {
	switch n.kind {
	case "if":
		p.ifStatement(n)
	case "for": // for a in b if c, flag: recursive
		n.a = p.target()
		p.expect("in")
		n.b = p.tuple(p.or)
		if p.accept("if") {
			n.c = p.expression()
		}
		n.flag = p.accept("recursive")
		var stop string
		p.tracked(n, func() { n.body, stop = p.statements(n, "else", "endfor") })
		if stop == "else" {
			n.alt, _ = p.statements(n, "endfor")
		}
	case "set": // set a = b, or a block whose text passes through the filters c
		if p.peek().kind == tokenName && p.tokens[1].text == "." {
			n.a = p.node("attr")
			n.a.a = p.primary()
			p.next()
			n.a.name = p.word()
		} else {
			n.a = p.target()
		}
		if p.accept("=") {
			n.b = p.tuple(p.expression)
			return
		}
		for p.accept("|") {
			n.c = p.filter(n.c)
		}
		n.body, _ = p.statements(n, "endset")
	case "filter": // the filters c
		for n.c = p.filter(nil); p.accept("|"); {
			n.c = p.filter(n.c)
		}
		n.kind = "filter block"
		n.body, _ = p.statements(n, "endfilter")
	case "with": // args are pairs of target and value
		for p.peek().kind != tokenEnd {
			if len(n.args) > 0 {
				p.expect(",")
			}
			n.args = append(n.args, p.target())
			p.expect("=")
			n.args = append(n.args, p.expression())
		}
		n.body, _ = p.statements(n, "endwith")
	case "macro":
		n.name = p.word()
		p.signature(n)
		p.tracked(n, func() { n.body, _ = p.statements(n, "endmacro") })
	case "call": // a is the call
		if p.at("(") {
			p.signature(n)
		}
		if n.a = p.expression(); n.a.kind != "invoke" {
			panic(p.expected("a call"))
		}
		p.tracked(n, func() { n.body, _ = p.statements(n, "endcall") })
	case "block": // flag: scoped, value: required
		n.name = p.word()
		n.flag, n.value = p.accept("scoped"), p.accept("required")
		if p.blocks[n.name] != nil {
			panic(syntaxError(p.file, n.line, "the block %q is defined twice", n.name))
		}
		if p.blocks[n.name] = n; n.flag {
			p.special = append(p.special, "loop")
		}
		n.body, _ = p.statements(n, "endblock")
		p.accept(n.name)
	case "print":
		n.a = p.expression()
	case "extends", "include", "import", "from":
		p.loadStatement(n)
	default:
		panic(diag.Errorf("the tag %q is unknown or out of place", n.kind).At(p.file, n.line).
			Fix("check the open blocks; autoescape, do, break and continue are not supported"))
	}
}

// ifStatement keeps each branch in args, with its condition in a.
func (p *parser) ifStatement(n *node) {
	p.soft++
	stop := "elif"
	for stop == "elif" {
		branch := p.node("branch")
		branch.a = p.tuple(p.or)
		branch.body, stop = p.statements(n, "elif", "else", "endif")
		n.args = append(n.args, branch)
	}
	if stop == "else" {
		n.alt, _ = p.statements(n, "endif")
	}
	p.soft--
}

// loadStatement keeps the template's name in a, "with context" in flag,
// "ignore missing" in value, and imported names in args, each with its alias.
func (p *parser) loadStatement(n *node) {
	n.a = p.expression()
	switch n.kind {
	case "extends":
		return
	case "include":
		n.value, n.flag = p.accept("ignore", "missing"), true
	case "import":
		p.expect("as")
		n.name = p.word()
	default:
		p.expect("import")
		for more := true; more && !p.at("with", "context") && !p.at("without", "context"); more = p.accept(",") {
			item := p.node("alias")
			if item.name = p.word(); item.name[0] == '_' {
				panic(syntaxError(p.file, n.line, "a name that starts with _ cannot be imported"))
			}
			item.a = &node{kind: "alias", name: item.name}
			if p.accept("as") {
				item.a.name = p.word()
			}
			n.args = append(n.args, item)
		}
	}
	if p.accept("with", "context") {
		n.flag = true
	} else if p.accept("without", "context") {
		n.flag = false
	}
}

// signature keeps parameters in args, each with its default in a.
func (p *parser) signature(n *node) {
	p.expect("(")
	for !p.accept(")") {
		if len(n.args) > 0 {
			p.expect(",")
		}
		param := p.node("parameter")
		if param.name = p.word(); p.accept("=") {
			param.a = p.expression()
		} else if len(n.args) > 0 && n.args[len(n.args)-1].a != nil {
			panic(p.expected("a default"))
		}
		n.args = append(n.args, param)
	}
}

func (p *parser) target() *node {
	var check func(*node)
	check = func(n *node) {
		if n.kind != "name" && n.kind != "tuple" {
			panic(syntaxError(p.file, n.line, "only names can be assigned to"))
		}
		for _, item := range n.args {
			check(item)
		}
	}
	n := p.tuple(p.primary)
	check(n)
	return n
}
