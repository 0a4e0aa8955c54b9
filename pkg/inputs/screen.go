package inputs

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/oneform-go/oneform/pkg/diag"
)

// screenHCL refuses text that would overflow the stack of HCL's parser, or
// that holds a number whose digits would take hours to print.
func screenHCL(data []byte) diag.List {
	// The parser reports the same lexical errors again.
	tokens, _ := hclsyntax.LexConfig(data, "", hcl.InitialPos)
	depth, operators := 0, 0
	stringSize, copied := 0, 0
	previous := hclsyntax.TokenNil
	for _, token := range tokens {
		line := token.Range.Start.Line
		switch token.Type {
		case hclsyntax.TokenOBrack:
			depth++
			if previous == hclsyntax.TokenCBrack || previous == hclsyntax.TokenIdent || previous == hclsyntax.TokenNumberLit {
				operators++
			}
		case hclsyntax.TokenTemplateControl:
			depth++
			operators++
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
			hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators++
		case hclsyntax.TokenNumberLit:
			if pastNumberLimits(string(token.Bytes)) {
				return diag.List{diag.Errorf("a number is past the limit").At("", line).Fix(numberLimits)}
			}
		case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit:
			if previous != token.Type {
				stringSize = 0
			}
			stringSize += len(token.Bytes)
			if copied += stringSize; copied > maxCopied {
				return diag.List{diag.Errorf("a string has more lines, or $ and %% signs, than the limit for its size").At("", line).Fix("give it in JSON or YAML")}
			}
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			continue
		default:
		}
		previous = token.Type
		if depth > maxDepth {
			return diag.List{tooDeep(line)}
		}
		if operators > maxOperators {
			return diag.List{diag.Errorf("there are more operators than the limit of %d", maxOperators).At("", line).Fix("split the file")}
		}
	}
	return nil
}

// screenJSON is screenHCL for JSON, whose strings may be HCL in their turn.
func screenJSON(data []byte) diag.List {
	depth, line := 0, 1
	for i := 0; i < len(data); i++ {
		var faults diag.List
		switch c := data[i]; {
		case c == '\n':
			line++
		case c == '{', c == '[':
			if depth++; depth > maxDepth {
				return diag.List{tooDeep(line)}
			}
		case c == '}', c == ']':
			depth = max(depth-1, 0)
		case c >= '0' && c <= '9':
			size := len(data[i:]) - len(bytes.TrimLeft(data[i:], "0123456789.eE+-"))
			faults, i = screenHCL(data[i:i+size]), i+size-1
		case c == '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if text := data[start:min(i+1, len(data))]; bytes.Contains(text, []byte("${")) || bytes.Contains(text, []byte("%{")) {
				faults = screenHCL(bytes.ReplaceAll(text, []byte(`\"`), []byte(`"`)))
			}
		}
		if faults != nil {
			return diag.List{faults[0].At("", line)}
		}
	}
	return nil
}
