// Package textfile reads text as editors and shells really save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Decode returns data as UTF-8 with no byte order mark and with LF line ends.
// It reads UTF-8 and UTF-16, with or without a mark. Any other encoding would
// be a guess, so it is an error that names the line of the file called name.
func Decode(name string, data []byte) ([]byte, diag.List) {
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return nil, diag.List{diag.Errorf("the file is UTF-16 and ends in mid-character").At(name, 0).Fix("save it as UTF-8")}
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	for bytes.HasPrefix(data, []byte("\ufeff")) {
		data = data[3:]
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		if bytes.IndexByte(data, '\n') < 0 {
			data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
		}
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, diag.List{diag.Errorf("the text is neither UTF-8 nor UTF-16").At(name, number).Fix("save the file as UTF-8")}
		}
	}
	return data, nil
}

// utf16Order is nil unless data starts with a UTF-16 mark or ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}
