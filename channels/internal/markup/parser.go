package markup

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// blockParser finds blocks and nothing in them: see [readInline]. It lacks the
// parsers that would hide text from a user: those for HTML, for link
// definitions and for tables, which drop the cells that a head has no column for.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewThematicBreakParser(), 200),
	util.Prioritized(shallow{parser.NewListParser()}, 300),
	util.Prioritized(numbered{parser.NewListItemParser()}, 400),
	util.Prioritized(parser.NewCodeBlockParser(), 500),
	util.Prioritized(parser.NewATXHeadingParser(), 600),
	util.Prioritized(nesting{parser.NewFencedCodeBlockParser()}, 700),
	util.Prioritized(formulaParser{}, 750),
	util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
	util.Prioritized(parser.NewParagraphParser(), 1000),
))

// maxDepth bounds the nesting of blocks, and with it the work for a line. A list takes two levels.
const maxDepth = 16

// A shallow parser opens no block below maxDepth, where its markers stay text.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if _, inList := parent.(*ast.List); depth > maxDepth && !inList {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// A numbered parser notes on each list item the number that it was written with.
type numbered struct{ parser.BlockParser }

func (n numbered) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := n.BlockParser.Open(parent, reader, pc)
	if list, ok := parent.(*ast.List); item != nil && ok && list.IsOrdered() {
		digits, _, _ := bytes.Cut(line, []byte{list.Marker})
		item.SetAttributeString("number", string(bytes.TrimSpace(digits)))
	}
	return item, state
}

func numberOf(item ast.Node) string {
	attribute, _ := item.AttributeString("number")
	number, _ := attribute.(string)
	return number
}
