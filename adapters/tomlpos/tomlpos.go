// Package tomlpos finds the line numbers of a TOML file's values, which the decoder discards.
package tomlpos

import "github.com/pelletier/go-toml/v2/unstable"

// Position holds the line of a value's first occurrence and the positions of its children.
type Position struct {
	Line     int
	keys     map[string]*Position
	elements []*Position
}

// ParsePositions returns the position of the root table of data, which must be valid TOML.
func ParsePositions(data []byte) *Position {
	var parser unstable.Parser
	parser.Reset(data)
	root := &Position{Line: 1}
	current := root
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			current.addExpression(&parser, node)
		} else {
			current = root.addExpression(&parser, node)
		}
	}
	return root
}

// FindKey returns the position of the key called name, or the table's own line if it is absent.
func (p *Position) FindKey(name string) *Position {
	if found := p.keys[name]; found != nil {
		return found
	}
	return &Position{Line: p.Line}
}

// FindElement returns the position of array element i, or the array's own line if it is absent.
func (p *Position) FindElement(i int) *Position {
	if i < len(p.elements) {
		return p.elements[i]
	}
	return &Position{Line: p.Line}
}

// addExpression records node, a table header or key-value pair, and returns its position.
func (p *Position) addExpression(parser *unstable.Parser, node *unstable.Node) *Position {
	var line int
	for key := node.Key(); key.Next(); {
		if len(p.elements) > 0 {
			p = p.elements[len(p.elements)-1]
		}
		name := string(key.Node().Data)
		line = parser.Shape(key.Node().Raw).Start.Line
		if p.keys == nil {
			p.keys = map[string]*Position{}
		}
		if p.keys[name] == nil {
			p.keys[name] = &Position{Line: line}
		}
		p = p.keys[name]
	}
	switch node.Kind {
	case unstable.ArrayTable:
		return p.addElement(line)
	case unstable.KeyValue:
		p.addValue(parser, node.Value())
	}
	return p
}

func (p *Position) addValue(parser *unstable.Parser, value *unstable.Node) {
	for part := value.Children(); part.Next(); {
		node := part.Node()
		if value.Kind == unstable.InlineTable {
			p.addExpression(parser, node)
		} else {
			p.addElement(max(p.Line, parser.Shape(node.Raw).Start.Line)).addValue(parser, node)
		}
	}
}

func (p *Position) addElement(line int) *Position {
	p.elements = append(p.elements, &Position{Line: line})
	return p.elements[len(p.elements)-1]
}
