package ipam

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/onetemplate"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// checkText refuses what XML could not carry unchanged.
func (r Range) checkText() (faults diag.List) {
	element := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	illegal := func(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff }
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if !element.MatchString(name) {
			faults = append(faults, diag.Errorf("%.60q is not a valid attribute name", name).Fix("use letters, digits and _, and start with a letter"))
		} else if !utf8.ValidString(r[name]) || strings.ContainsFunc(r[name], illegal) {
			faults = append(faults, diag.Errorf("%s holds a control character or is not UTF-8", name).Fix("use plain text"))
		}
	}
	return faults
}

// encode returns a script's standard input. The Base64 is one line, since
// OpenNebula's own scripts pass it on as an unquoted argument.
func encode(ar Range, address map[string]string) []byte {
	var doc bytes.Buffer
	section := func(tag string, values map[string]string) {
		doc.WriteString("<" + tag + ">")
		for _, name := range slices.Sorted(maps.Keys(values)) {
			doc.WriteString("<" + strings.ToUpper(name) + ">")
			_ = xml.EscapeText(&doc, []byte(values[name])) // A Buffer does not fail.
			doc.WriteString("</" + strings.ToUpper(name) + ">")
		}
		doc.WriteString("</" + tag + ">")
	}
	doc.WriteString("<IPAM_DRIVER_ACTION_DATA>")
	section("AR", ar)
	section("ADDRESS", address)
	doc.WriteString("</IPAM_DRIVER_ACTION_DATA>")
	return base64.StdEncoding.AppendEncode(nil, doc.Bytes())
}

// noAddress is the ADDRESS of a request about a whole range.
func noAddress() map[string]string {
	return map[string]string{"MAC": "", "IP": "", "IP6_GLOBAL": "", "IP6_ULA": "", "IP6": "", "SIZE": ""}
}

// describe is the ADDRESS of a request about one address. One outside the range
// goes as it is, so that a script can take back what it should not have given.
func describe(ar Range, address string) map[string]string {
	l, faults := ar.layout()
	index, ok := l.index(address)
	if !ok || faults != nil {
		return map[string]string{"IP": address, "SIZE": "1"}
	}
	elements := map[string]string{"SIZE": "1", "MAC": formatMAC(l.mac&^math.MaxUint32 | (l.mac+index)&math.MaxUint32)}
	for i, address := range l.at(index) {
		elements[l.lanes[i].element] = address
	}
	return elements
}

// decode returns the named vector of a reply. From a faulty reply it still
// returns what it can find, with the error, so that the caller can undo it.
func decode(reply []byte, name string) (map[string]string, error) {
	text, faults := textfile.Decode("", reply)
	err := errors.New("it is not UTF-8 text")
	if faults.HasErrors() {
		text = bytes.ToValidUTF8(reply, nil)
	} else {
		var template onetemplate.Template
		template, err = onetemplate.Parse(string(text))
		if vector, ok := template.Vector(name); ok {
			return vector, err
		}
	}
	err = cmp.Or(err, errors.New("it has no "+name+" = [ … ]"))
	start := regexp.MustCompile(`(?i)\b` + name + `[ \t]*=[ \t]*\[`).FindIndex(text)
	if start == nil {
		return nil, err
	}
	template, _ := onetemplate.Parse(string(text[start[0]:]))
	vector, _ := template.Vector(name)
	return vector, err
}

// decodeRange drops the attributes that could not be sent back to a script.
func decodeRange(reply []byte) (Range, error) {
	vector, err := decode(reply, "AR")
	for _, name := range slices.Sorted(maps.Keys(vector)) {
		if faults := (Range{name: vector[name]}).checkText(); faults != nil {
			delete(vector, name)
			err = cmp.Or(err, errors.New(faults[0].Summary))
		}
	}
	return vector, err
}

// decodeAddress returns a canonical address, or none.
func decodeAddress(reply []byte) (string, error) {
	vector, err := decode(reply, "ADDRESS")
	address, invalid := Canonical(cmp.Or(vector["IP"], vector["IP6"], vector["IP6_GLOBAL"], vector["IP6_ULA"], vector["MAC"]))
	if err == nil && invalid != nil {
		err = errors.New("its IP is missing or is not an address")
	}
	return address, err
}
