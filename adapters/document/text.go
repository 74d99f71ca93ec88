package document

import (
	"bytes"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeBOM converts content to UTF-8 if it has a byte-order mark, and otherwise leaves it unchanged.
func decodeBOM(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	return decoded
}

func getExtension(name string) string { return strings.ToLower(path.Ext(name)) }

func convertText(name string, content []byte) (*Document, error) {
	text := decodeBOM(content)
	switch {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, newError(ReasonUnsupported, "the file is not text, or not saved as UTF-8; attach UTF-8 text, PDF, .docx, HTML, PNG, JPEG, GIF or WebP")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, newError(ReasonEmpty, "the file is empty")
	case len(text) > maxTextBytes:
		return nil, newSizeError("the text", maxTextBytes)
	}
	document := &Document{Format: FormatText, Text: string(text)}
	// In other text files, "#" usually starts a comment.
	if extension := getExtension(name); extension == ".md" || extension == ".markdown" {
		document.Outline.Sections = parseSections(document.Text)
	}
	return document, nil
}
