package document

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"iter"
	"strconv"

	"golang.org/x/net/html/charset"
)

// These limits apply to the XML parts that are read, in total. Embedded media is never decompressed.
const (
	maxDocxXMLBytes = 30_000_000
	maxDocxNodes    = 1_500_000
	maxDocxDepth    = 200
)

// element is an XML element without namespaces. Its getters accept a nil receiver.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       string
}

// findChild returns the first descendant at path, or nil.
func (e *element) findChild(path ...string) *element {
	if len(path) == 0 {
		return e
	}
	for child := range e.findChildren(path[0]) {
		return child.findChild(path[1:]...)
	}
	return nil
}

func (e *element) findChildren(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		if e == nil {
			return
		}
		for _, child := range e.children {
			if child.name == name && !yield(child) {
				return
			}
		}
	}
}

func (e *element) getAttribute(name string) string {
	if e != nil {
		for _, attribute := range e.attributes {
			if attribute.Name.Local == name {
				return attribute.Value
			}
		}
	}
	return ""
}

// getValue returns the val attribute of the descendant at path.
func (e *element) getValue(path ...string) string { return e.findChild(path...).getAttribute("val") }

// getInteger is getValue for an integer. It returns 0 if there is none.
func (e *element) getInteger(path ...string) int {
	value, _ := strconv.Atoi(e.getValue(path...))
	return value
}

// isEnabled reports whether the toggle property at path is present and on.
func (e *element) isEnabled(path ...string) bool {
	value := e.getValue(path...)
	return e.findChild(path...) != nil && value != "0" && value != "false" && value != "off"
}

// indexChildren maps the key attribute of each child with the given name to that child.
func (e *element) indexChildren(name, key string) map[string]*element {
	index := map[string]*element{}
	for child := range e.findChildren(name) {
		index[child.getAttribute(key)] = child
	}
	return index
}

// partReader parses the XML parts of an archive. After a failure it returns nil and keeps the first error in err.
type partReader struct {
	archive   *zip.Reader
	byteCount int64
	nodeCount int
	err       error
}

// readPart returns the root element of the part name, or nil if there is no such part.
func (r *partReader) readPart(ctx context.Context, name string) *element {
	if r.err != nil {
		return nil
	}
	root, err := r.parsePart(ctx, name)
	if _, ok := errors.AsType[*Error](err); ok {
		r.err = err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.err = newError(ReasonCorrupt, "the Word file is corrupt; open it and save it again")
	}
	return root
}

func (r *partReader) parsePart(ctx context.Context, name string) (*element, error) {
	file, err := r.archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	// archive/zip fails a read beyond the declared size.
	if info.Size() < 0 || info.Size() > maxDocxXMLBytes-r.byteCount {
		return nil, newSizeError("the decompressed Word file", maxDocxXMLBytes)
	}
	r.byteCount += info.Size()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	stack := []*element{{}}
	for ctx.Err() == nil {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(stack[0].children) > 0 {
			return stack[0].children[0], nil
		} else if err != nil {
			return nil, err
		}
		parent := stack[len(stack)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if r.nodeCount += 1 + len(token.Attr); r.nodeCount > maxDocxNodes || len(stack) > maxDocxDepth {
				return nil, newError(ReasonTooLarge, "the Word file has too many elements or nesting levels; export it as PDF or attach a part of it")
			}
			child := &element{name: token.Name.Local, attributes: token.Attr}
			parent.children, stack = append(parent.children, child), append(stack, child)
		case xml.EndElement:
			stack = stack[:len(stack)-1]
		case xml.CharData:
			if parent.name == "t" {
				parent.text += string(token)
			}
		}
	}
	return nil, ctx.Err()
}
