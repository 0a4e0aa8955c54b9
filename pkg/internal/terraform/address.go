package terraform

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// slot is one instance of a resource or a module with count or for_each. For
// module.host[2].disk.root it is the family module.host and the key [2].
type slot struct{ family, key string }

func (s slot) String() string { return s.family + s.key }

// slots returns those that an address lies in, outermost first.
func slots(address string) []slot {
	var found []slot
	open, quoted := 0, false
	for i := 0; i < len(address); i++ {
		switch c := address[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c == '[':
			open = i
		case !quoted && c == ']':
			found = append(found, slot{address[:open], address[open : i+1]})
		}
	}
	return found
}

// formatKey spells a state's index_key as the tools do in an address.
func formatKey(key any) string {
	switch k := key.(type) {
	case nil:
		return ""
	case string:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(k)).Bytes()) + "]"
	case float64:
		return "[" + strconv.FormatFloat(k, 'f', -1, 64) + "]"
	}
	return fmt.Sprintf("[%v]", key)
}

// parseKey is the inverse of formatKey.
func parseKey(key string) (any, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(key, "["), "]")
	if index, err := strconv.Atoi(text); err == nil {
		return index, nil
	}
	expr, faults := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if !faults.HasErrors() {
		if value, faults := expr.Value(nil); !faults.HasErrors() && value.Type() == cty.String {
			return value.AsString(), nil
		}
	}
	return nil, fmt.Errorf("%s is not an instance key", key)
}

// compareKeys puts [9] before [10], and ["host-9"] before ["host-10"].
func compareKeys(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
