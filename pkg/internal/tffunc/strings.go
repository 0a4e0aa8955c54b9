package tffunc

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func addStrings(all map[string]function.Function) {
	all["startswith"] = predicate(strings.HasPrefix)
	all["endswith"] = predicate(strings.HasSuffix)
	all["strcontains"] = predicate(strings.Contains)
	all["urlencode"] = mapping(url.QueryEscape)
	all["base64encode"] = mapping(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })
	all["base64decode"] = fixed(base64Decode, cty.String)
	all["replace"] = fixed(replace, cty.String, cty.String, cty.String)
}

func predicate(test func(s, part string) bool) function.Function {
	return fixed(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func mapping(change func(string) string) function.Function {
	return fixed(func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(change(args[0].AsString())), nil
	}, cty.String)
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(data) {
		return cty.NilVal, errors.New("the argument is not UTF-8 text in Base64")
	}
	return cty.StringVal(string(data)), nil
}

// replace reads a search string between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if search := args[1].AsString(); len(search) > 1 && search[0] == '/' && search[len(search)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(search[1:len(search)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}
