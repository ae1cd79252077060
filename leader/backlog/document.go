package backlog

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"convene/contracts"
	"convene/contracts/checklist"
	"convene/contracts/lazyregexp"
)

// document is a Markdown source, cut into blocks of whole lines.
type document struct {
	source
	lines []string
	// starts are the offsets of the lines.
	starts []int
	root   *section
	// boxes are those that begin a list item, by line. isCode has the lines of fenced code and of comments.
	boxes  map[int]checklist.Box
	isCode map[int]bool
	// groupTitles are the words of the bullets that only hold boxes.
	groupTitles map[ast.Node]string
	// file is the source's path from the project's root, if it has one.
	file string
}

// span is the lines from first up to end, counted from 1.
type span struct{ first, end int }

// block is a paragraph, one item of a list, or the like.
type block struct {
	span
	node ast.Node
}

// section is a heading and all that is under it. The root has no heading.
type section struct {
	span
	level    int
	title    string
	blocks   []block // before the first child, the heading included
	children []*section
	parent   *section
}

// maxLineMarkup bounds how deeply one line can nest, since the parser's time grows with the square of that.
const maxLineMarkup = 200

var deepLine = lazyregexp.New(`^(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*`)

// parseDocument returns nil if it has reported that the source cannot be read.
func (r *reader) parseDocument(s source) *document {
	d := &document{
		source:      s,
		boxes:       map[int]checklist.Box{},
		isCode:      map[int]bool{},
		groupTitles: map[ast.Node]string{},
		file:        r.inProject(s.path),
	}
	offset := 0
	for line := range strings.Lines(s.text) {
		d.lines = append(d.lines, line)
		d.starts = append(d.starts, offset)
		offset += len(line)
		if len(line) > maxLineMarkup && len(strings.TrimSpace(deepLine.FindString(line))) > maxLineMarkup {
			r.stop(s.at(len(d.lines)), "this line is nested too deeply to be read")
			return nil
		}
	}
	blocksOnly := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	tree := blocksOnly.Parse(text.NewReader([]byte(s.text)))
	d.findBoxesAndCode(tree)
	d.divideIntoSections(tree)
	return d
}

func (d *document) lineAt(offset int) int {
	line, _ := slices.BinarySearch(d.starts, offset+1)
	return line
}

func (d *document) line(number int) string { return strings.TrimSuffix(d.lines[number-1], "\n") }

func (d *document) textOf(s span) string { return strings.Join(d.lines[s.first-1:s.end-1], "") }

func (d *document) findBoxesAndCode(tree ast.Node) {
	beginsItem := map[int]bool{}
	_ = ast.Walk(tree, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		switch {
		case !isEntering:
		case node.Kind() == ast.KindListItem:
			beginsItem[d.lineAt(node.Pos())] = true
		case node.Kind() == ast.KindFencedCodeBlock || isComment(node):
			for i := range node.Lines().Len() {
				d.isCode[d.lineAt(node.Lines().At(i).Start)] = true
			}
		}
		return ast.WalkContinue, nil
	})
	for _, box := range checklist.Boxes(d.text) {
		isLink := strings.Contains(d.line(box.Line), "["+string(box.Mark)+"](")
		if beginsItem[box.Line] && !isLink {
			d.boxes[box.Line] = box
		}
	}
}

func isComment(node ast.Node) bool {
	html, isHTML := node.(*ast.HTMLBlock)
	return isHTML && html.HTMLBlockType == ast.HTMLBlockType2
}

// blocksIn returns the blocks inside a node that ends before the line end. Each item of a list is one.
func (d *document) blocksIn(parent ast.Node, end int) []block {
	var blocks []block
	add := func(node ast.Node) {
		first := d.lineAt(node.Pos())
		if len(blocks) > 0 {
			first = max(first, blocks[len(blocks)-1].first)
			blocks[len(blocks)-1].end = first
		}
		blocks = append(blocks, block{span{first, end}, node})
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			add(node)
			continue
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			add(item)
		}
	}
	return blocks
}

func (d *document) divideIntoSections(tree ast.Node) {
	end := len(d.lines) + 1
	data := []byte(d.text)
	d.root = &section{span: span{1, end}}
	current := d.root
	for _, b := range d.blocksIn(tree, end) {
		if heading, isHeading := b.node.(*ast.Heading); isHeading {
			for current.level >= heading.Level {
				current.end = b.first
				current = current.parent
			}
			title := strings.TrimSpace(string(heading.Lines().Value(data)))
			child := &section{span: span{b.first, end}, level: heading.Level, title: title, parent: current}
			current.children = append(current.children, child)
			current = child
		}
		current.blocks = append(current.blocks, b)
	}
}

// all returns the section and every one below it, in order.
func (s *section) all() []*section {
	sections := []*section{s}
	for _, child := range s.children {
		sections = append(sections, child.all()...)
	}
	return sections
}

func (b block) isListItem() bool { return b.node.Kind() == ast.KindListItem }

// prose returns the text of some blocks, without comments and rules.
func (d *document) prose(blocks []block) string {
	var prose strings.Builder
	for _, b := range blocks {
		if !isComment(b.node) && b.node.Kind() != ast.KindThematicBreak {
			prose.WriteString(d.textOf(b.span))
		}
	}
	return prose.String()
}

func (d *document) hasBox(line int) bool {
	_, found := d.boxes[line]
	return found
}

func (d *document) boxesIn(s span) []checklist.Box {
	var boxes []checklist.Box
	for line := s.first; line < s.end; line++ {
		if box, found := d.boxes[line]; found {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

func isTicked(box checklist.Box) bool { return box.Mark == 'x' || box.Mark == 'X' }

func areAllTicked(boxes []checklist.Box) bool {
	return len(boxes) > 0 && !slices.ContainsFunc(boxes, func(box checklist.Box) bool { return !isTicked(box) })
}

var itemMarkup = lazyregexp.New(`^\s*(?:(?:[-*+]|\d+[.)])(?:\s+|$))?(?:\[[ xX~-]\]\*?\s*)?`)

// words returns a line without its bullet and its box.
func (d *document) words(line int) string { return itemMarkup.ReplaceAllString(d.line(line), "") }

// newEntry returns the entry that some lines are, with what their words say of its id, priority and dependencies.
func (r *reader) newEntry(d *document, s span, title string) *entry {
	e := &entry{place: d.at(s.first), text: d.textOf(s)}
	e.takeTitle(title)
	e.priority = priorityIn(e.title + "\n" + e.text)
	for line := s.first; line < s.end; line++ {
		if !d.isCode[line] {
			e.references = append(e.references, r.referencesIn(d.words(line), d.at(line))...)
		}
	}
	for _, box := range d.boxesIn(s) {
		if !isTicked(box) && d.file != "" {
			e.ticks = contracts.Ticks{File: d.file, Boxes: append(e.ticks.Boxes, box.Key)}
		}
		if label := d.labelAt(box.Line); label != "" && box.Line != s.first {
			e.aliases = append(e.aliases, label)
		}
	}
	return e
}

func (d *document) labelAt(line int) string { return labelOf(d.words(line)) }
