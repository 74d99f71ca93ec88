package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// packer fills messages with blocks.
type packer struct {
	*style
	capacity int
	// maxUnusedSpace is the most capacity that a message leaves unused to keep a block intact.
	maxUnusedSpace int

	parts      []string
	buf        []byte
	usage      messageUsage // of buf
	totalUsage messageUsage // of parts

	// rollbackPoint is the end of the message if the current block moves to the next message.
	rollbackPoint checkpoint
	// detached is set if the last line belongs to a list item that started in an earlier message.
	detached bool

	// The block being written, whether part of it is in any message and in this message, and its unclosed marks.
	current                      *block
	blockStarted, blockInMessage bool
	openMarks                    []byte
	scratch                      []byte
}

// messageUsage measures a message in each dimension that a platform limits.
type messageUsage struct{ size, blocks, tableRows, tableSize int }

type checkpoint struct{ block, length, size int }

func (p *packer) packBlocks(blocks []*block) []string {
	for i := 0; i < len(blocks); i++ {
		// A heading moves with the following block.
		if i == 0 || blocks[i-1].kind != kindHeading {
			p.rollbackPoint = checkpoint{i, len(p.buf), p.usage.size}
		}
		if !p.writeBlock(blocks[i]) {
			p.buf, p.usage.size, p.blockInMessage = p.buf[:p.rollbackPoint.length], p.rollbackPoint.size, false
			i = p.rollbackPoint.block - 1
			p.flush()
		}
	}
	p.flush()
	return p.parts
}

// computeMinMessages returns the lower bound on the message count for totalUsage.
func (p *packer) computeMinMessages() int {
	n := (p.totalUsage.size + p.capacity - 1) / p.capacity
	if p.maxBlocks > 0 {
		n = max(n, (p.totalUsage.blocks+p.maxBlocks-1)/p.maxBlocks)
	}
	return n
}

// writeBlock writes b, or returns false if b must move to the next message.
func (p *packer) writeBlock(b *block) bool {
	p.current, p.blockStarted, p.blockInMessage, p.openMarks = b, false, false, p.openMarks[:0]
	for line := range bytes.SplitSeq(b.text, []byte("\n")) {
		for p.exceedsSize(line, p.capacity-p.usage.size) || p.writeLine(line) > 0 {
			if p.shouldMove() {
				return false
			}
			var n int
			if p.shouldSplitLine(line) {
				n = p.writeLinePrefix(line)
			}
			p.flush()
			if line = line[n:]; n > 0 && len(bytes.TrimSpace(line)) == 0 {
				break
			}
		}
	}
	p.endBlock()
	return true
}

func (p *packer) shouldMove() bool {
	maxUnusedSpace := p.maxUnusedSpace
	if p.exceedsSize(p.current.text, p.capacity) {
		maxUnusedSpace = min(maxUnusedSpace, p.capacity/8) // the block must be split anyway
	}
	return p.rollbackPoint.size > 0 && (p.capacity-p.rollbackPoint.size <= maxUnusedSpace || p.isAtBlockLimit())
}

func (p *packer) isAtBlockLimit() bool {
	return p.maxBlocks > 0 && !p.blockInMessage && p.usage.blocks >= p.maxBlocks && p.rollbackPoint.size > p.usage.size/2
}

// shouldSplitLine reports whether to fill the message with a prefix of line, which does not fit.
func (p *packer) shouldSplitLine(line []byte) bool {
	switch {
	case len(p.buf) == 0:
		return true
	case p.current.kind == kindParagraph:
		return p.capacity-p.usage.size > min(p.maxUnusedSpace, p.capacity/8)
	case p.current.kind == kindCode:
		return len(line) > p.capacity/4 && p.capacity-p.usage.size > p.capacity/8
	}
	return false
}

// writeLine writes fragment, which is all or part of a line. If it does not fit, it writes nothing and returns the excess size.
func (p *packer) writeLine(fragment []byte) (excess int) {
	b, start, usage := p.current, len(p.buf), p.usage
	if !p.blockInMessage {
		if !b.continuesContainer || p.detached || start == 0 {
			usage.blocks++
		}
		p.startBlock()
	} else if b.kind == kindParagraph {
		p.buf = append(p.buf, p.lineEnd...)
	}
	p.startLine(!p.blockStarted && b.header == "")
	p.buf = append(p.buf, b.linePrefix...)
	open := p.openMarks
	switch b.kind {
	case kindParagraph, kindHeading:
		fragment, open = p.balanceMarks(fragment)
		p.buf = p.appendTextLine(p.buf, fragment)
	case kindCode:
		p.buf = p.appendCodeLine(p.buf, fragment)
	case kindTable, kindRule:
		p.buf = append(p.buf, fragment...)
	}
	end := len(p.buf)
	added := p.measureSize(p.buf[start:])
	usage.size += added
	p.writeFooter()
	excess = usage.size + p.measureSize(p.buf[end:]) - p.capacity
	if b.kind == kindTable {
		usage.tableRows += bytes.Count(p.buf[start:end], []byte("|\n")) + 1
		usage.tableSize += added
	}
	if p.maxBlocks > 0 && (usage.blocks > p.maxBlocks || usage.tableRows > slackMaxTableRows || usage.tableSize > slackMaxTableBytes) {
		excess = p.capacity
	}
	if excess > 0 {
		p.buf = p.buf[:start]
		return excess
	}
	p.buf, p.usage, p.openMarks, p.blockStarted, p.blockInMessage = p.buf[:end], usage, open, true, true
	p.detached = slices.ContainsFunc(b.containers, func(c *container) bool { return !c.isQuote && c.messageNumber != len(p.parts)+1 })
	return 0
}

// balanceMarks returns fragment with earlier marks reopened and unclosed marks closed, and the marks that remain open after it.
func (p *packer) balanceMarks(fragment []byte) (balanced, open []byte) {
	if len(fragment) == len(p.current.text) {
		return fragment, nil
	}
	open = slices.Clone(p.openMarks)
	for i := markBytes.findNext(fragment, 0); i < len(fragment); i = markBytes.findNext(fragment, i+1) {
		if isOpeningMark(fragment[i]) {
			open = append(open, fragment[i])
		} else {
			open = open[:len(open)-1]
		}
	}
	p.scratch = append(append(p.scratch[:0], p.openMarks...), bytes.TrimSpace(fragment)...)
	for _, on := range slices.Backward(open) {
		p.scratch = append(p.scratch, on+1)
	}
	return p.scratch, open
}

// startBlock writes the separator and header that precede the block's first line in a message.
func (p *packer) startBlock() {
	b := p.current
	if len(p.buf) > 0 && (b.blankLineBefore || p.detached) {
		p.buf = append(p.buf, '\n')
		if outer := b.containers[:len(b.containers)-b.openedCount]; slices.ContainsFunc(outer, isQuote) {
			p.writeIndent(outer, 0)
		}
	}
	if b.header == "" {
		return
	}
	first := !p.blockStarted
	for line := range strings.SplitSeq(b.header, "\n") {
		p.startLine(first)
		p.buf, first = append(p.buf, line...), false
	}
}

func (p *packer) writeFooter() {
	if p.current.footer != "" {
		p.startLine(false)
		p.buf = append(p.buf, p.current.footer...)
	}
}

func (p *packer) endBlock() {
	if start := len(p.buf); p.blockInMessage {
		p.writeFooter()
		p.usage.size += p.measureSize(p.buf[start:])
		p.blockInMessage = false
	}
}

// startLine starts a line of the block. If first is set, it writes the markers of the list items that the block opens.
func (p *packer) startLine(first bool) {
	if len(p.buf) > 0 {
		p.buf = append(p.buf, '\n')
	}
	if first {
		p.writeIndent(p.current.containers, p.current.openedCount)
	} else {
		p.writeIndent(p.current.containers, 0)
	}
}

// writeIndent writes the prefixes of containers, with list markers for the last openedCount elements. An item that started in an
// earlier message adds nothing, because indentation without its marker would parse as code.
func (p *packer) writeIndent(containers []*container, openedCount int) {
	if p.flattenNesting && slices.ContainsFunc(containers, isQuote) {
		p.buf = append(p.buf, p.quotePrefix...)
	}
	messageNumber := len(p.parts) + 1
	for i, c := range containers {
		marker := c.number
		if marker == "" {
			marker = p.bulletPrefix
		}
		switch {
		case c.isQuote:
			if !p.flattenNesting {
				p.buf = append(p.buf, p.quotePrefix...)
			}
		case i >= len(containers)-openedCount:
			p.buf, c.messageNumber = append(p.buf, marker...), messageNumber
		case c.messageNumber == messageNumber && (!p.flattenNesting || p.current.kind != kindCode):
			for range utf8.RuneCountInString(marker) {
				p.buf = append(p.buf, ' ')
			}
		}
	}
}

func isQuote(c *container) bool { return c.isQuote }

func (p *packer) flush() {
	p.endBlock()
	if len(bytes.TrimSpace(p.buf)) > 0 {
		p.parts = append(p.parts, string(p.buf))
	}
	p.totalUsage.size += p.usage.size
	p.totalUsage.blocks += p.usage.blocks
	p.buf, p.usage, p.rollbackPoint, p.detached = p.buf[:0], messageUsage{}, checkpoint{}, false
}
