package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxOpeners is how far back a closing delimiter looks. It keeps the time linear.
const maxOpeners = 16

// A delimiter is a run of '*', '_' or '~'.
type delimiter struct {
	char              byte
	length            int
	canOpen, canClose bool
	token             int
}

func (r *inlineReader) emphasis(i int) int {
	if n := dunderLength(r.source[:i], r.source[i:]); n > 0 {
		return i + n
	}
	end := i + runLength(r.source[i:])
	d := newDelimiter(r.source[:i], r.source[i:end], r.source[end:])
	if !d.canOpen && !d.canClose {
		return end
	}
	r.add(i, end, token{text: r.source[i:end]})
	d.token = len(r.tokens) - 1
	for d.canClose && r.tokens[d.token].text != "" {
		if !r.match(d) {
			break
		}
	}
	if d.canOpen && r.tokens[d.token].text != "" {
		r.openers = append(r.openers, d)
	}
	return end
}

// match closes the nearest emphasis that it can with the markers that closer has left.
func (r *inlineReader) match(closer delimiter) bool {
	for i := len(r.openers) - 1; i >= max(0, len(r.openers)-maxOpeners); i-- {
		opener := r.openers[i]
		if !opener.pairsWith(closer) {
			continue
		}
		from, to := &r.tokens[opener.token], &r.tokens[closer.token]
		used, kind := min(len(from.text), len(to.text), 2), bold
		if closer.char == '~' {
			kind = struck
		} else if used == 1 {
			kind = italic
		}
		from.text, to.text = from.text[used:], to.text[used:]
		from.opens[kind>>1]++
		to.closes[kind>>1]++
		if r.openers = r.openers[:i+1]; from.text == "" {
			r.openers = r.openers[:i]
		}
		return true
	}
	return false
}

// pairsWith has CommonMark's rule of three, which makes *a**b**c* nest.
func (d delimiter) pairsWith(closer delimiter) bool {
	twoFaced := d.canClose || closer.canOpen
	return d.char == closer.char && (!twoFaced || (d.length+closer.length)%3 != 0 || closer.length%3 == 0)
}

// newDelimiter decides what a run of markers can do, from the text on its two sides.
func newDelimiter(left, markers, right string) delimiter {
	before, after := ' ', ' '
	if left != "" {
		before, _ = utf8.DecodeLastRuneInString(left)
	}
	if right != "" {
		after, _ = utf8.DecodeRuneInString(right)
	}
	leans := func(inside, outside rune) bool {
		return !unicode.IsSpace(inside) && (!isPunct(inside) || unicode.IsSpace(outside) || isPunct(outside))
	}
	d := delimiter{char: markers[0], length: len(markers), canOpen: leans(after, before), canClose: leans(before, after)}
	switch {
	case d.char == '_' && before == '/' && !strings.HasSuffix(left, "_/"): // docs/_static_/
		return delimiter{}
	case d.char == '_': // never inside a word
		d.canOpen, d.canClose = d.canOpen && (!d.canClose || isPunct(before)), d.canClose && (!d.canOpen || isPunct(after))
		return d
	case d.char == '~' && d.length != 2, d.length > 3:
		return delimiter{}
	case d.length == 2 && (strings.HasSuffix(left, ": ") || strings.HasSuffix(left, "： ")): // **Note: **text
		d.canClose = true
	case isCJK(before) || isCJK(after): // written without spaces: **注意：**正文
		d.canOpen = !unicode.IsSpace(after) && !unicode.In(after, unicode.Pe, unicode.Pf)
		d.canClose = !unicode.IsSpace(before) && !unicode.In(before, unicode.Ps, unicode.Pi)
	case d.length > 1 && strings.ContainsRune(":.!?)%`\"", before): // **Note:**text
		d.canClose = true
	}
	if d.char == '*' {
		d.spareOperators(before, after, right)
	}
	return d
}

// spareOperators keeps the asterisks of formulas and file patterns.
func (d *delimiter) spareOperators(before, after rune, right string) {
	isOperand := func(r rune) bool { return r < utf8.RuneSelf && isWordByte(byte(r)) } //nolint:gosec // ASCII
	switch {
	case before == '/' && (after == '/' || after == '*'): // src/**/test
		d.canOpen, d.canClose = false, false
	case d.length > 1: // 2**8, but un**believ**able
		isPower := (isOperand(before) || before == ')') && (unicode.IsDigit(after) || after == '(')
		d.canOpen = d.canOpen && !isPower
	case before == '/', after == '.' && len(right) > 1 && isWordByte(right[1]): // logs/*, *.go
		d.canOpen, d.canClose = false, false
	case strings.ContainsRune(`([{'"`, before) && strings.ContainsRune(`)]}'"`, after): // count(*)
		d.canOpen, d.canClose = false, false
	case isOperand(before), before == ')', before == ']', unicode.IsLetter(before) && unicode.IsDigit(after): // 2*3*4
		d.canOpen, d.canClose = false, d.canClose && !isOperand(after) && after != '('
	}
}

// dunders are the special names that people write without code marks.
var dunders = strings.Fields(`all call class contains del dict dirname doc enter eq exit file filename
	future getattr getitem hash init iter len main mocks name new next proto pycache repr setattr setitem slots str tests version`)

// dunderLength measures a name such as __init__ at the start of s, which is not bold.
func dunderLength(left, s string) int {
	inner, ok := strings.CutPrefix(s[:min(len(s), 40)], "__")
	name, rest, closed := strings.Cut(inner, "__")
	if !ok || !closed || name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !isLetter(byte(min(r, utf8.RuneSelf))) }) { //nolint:gosec // bounded
		return 0
	}
	usedAsName := strings.HasSuffix(left, ".") || strings.HasSuffix(left, "/") || strings.HasPrefix(rest, "(") ||
		strings.HasPrefix(rest, "/") || len(rest) > 1 && rest[0] == '.' && isLetter(rest[1])
	if usedAsName || strings.Contains(name, "_") || slices.Contains(dunders, strings.ToLower(name)) {
		return len("__") + len(name) + len("__")
	}
	return 0
}

func isPunct(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }

func isCJK(r rune) bool {
	const punctuation, fullWidth = 0x3000, 0xFF00
	return r >= 0x1100 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) ||
		r&^0xFF == punctuation || r&^0xFF == fullWidth)
}
