package markup

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/util"
)

// These bounds keep a failed search for a link's end short.
const (
	maxParentheses = 4
	maxTitle       = 200
	// maxDefinition bounds an address that the output repeats for each use.
	maxDefinition = 500
)

// A bracket is a '[' that may start a link.
type bracket struct {
	token, at int
	// indexes says that it follows a name, as in table[0](x).
	indexes bool
	openers int
}

func (r *inlineReader) openBracket(i int) int {
	from := i
	if i > r.taken && r.source[i-1] == '!' { // an image is shown as a link to it
		from--
	}
	r.add(from, i+1, token{text: r.source[from : i+1]})
	indexes := i > 0 && (isWordByte(r.source[i-1]) || r.source[i-1] == ']')
	r.brackets = append(r.brackets, bracket{len(r.tokens) - 1, i, indexes, len(r.openers)})
	return i + 1
}

func (r *inlineReader) closeBracket(i int) int {
	if len(r.brackets) == 0 {
		return i + 1
	}
	open := r.brackets[len(r.brackets)-1]
	r.brackets = r.brackets[:len(r.brackets)-1]
	label, rest := r.source[open.at+1:i], r.source[i+1:]
	if open.indexes && !strings.HasPrefix(rest, "(http") && !strings.HasPrefix(rest, "[") {
		return i + 1
	}
	address, size := destination(rest)
	if size == 0 {
		if address, size = r.references.resolve(label, rest); address == "" {
			return i + 1
		}
	}
	r.openers = r.openers[:min(len(r.openers), open.openers)]

	start, end := token{link: &address}, token{endsLink: true}
	switch {
	case address == "", strings.HasPrefix(address, "data:") && !isBlank(label): // a file in base64 is no use to a reader
		start, end = token{}, token{}
	case r.lastLink > open.token, strings.Contains(label, "\n"): // a link holds no other, and is on one line
		start, end = token{}, token{text: " (" + address + ")"}
	case isBlank(label):
		start, end = token{}, token{text: address}
	}
	r.tokens[open.token] = start
	next := r.add(i, i+1+size, end)
	r.lastLink = len(r.tokens) - 1
	return next
}

var linkEnd = regexp.MustCompile(`^(?: +(?:"[^"\n]*"|'[^'\n]*'))? *\)`)

// destination reads (address) or (address "title") at the start of s.
func destination(s string) (address string, size int) {
	if !strings.HasPrefix(s, "(") {
		return "", 0
	}
	address, size = readAddress(s[1:])
	rest := s[1+size:]
	end := len(")")
	if !strings.HasPrefix(rest, ")") {
		if end = len(linkEnd.FindString(rest[:min(len(rest), maxTitle)])); end == 0 {
			return "", 0
		}
	}
	address = strings.ReplaceAll(string(util.UnescapePunctuations([]byte(address))), "&amp;", "&")
	return address, 1 + size + end
}

func readAddress(s string) (address string, size int) {
	if strings.HasPrefix(s, "<") {
		if end := 1 + strings.IndexAny(s[1:], "<>\n"); s[end] == '>' {
			return s[1:end], end + 1
		}
		return "", 0
	}
	for depth := 0; size < len(s) && s[size] > ' ' && depth <= maxParentheses; size++ {
		switch s[size] {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return s[:size], size
			}
		}
	}
	return s[:size], size
}

// references has a source's link definitions, by lower-case name.
type references map[string]*reference

type reference struct {
	address string
	used    bool
}

var definition = regexp.MustCompile(`(?m)^\[([^\[\]\n]+)\]: +<?(https?://[^\s<>]+)>?(?: +"[^"\n]*")?$`)

func findReferences(source string) references {
	if !strings.Contains(source, "]: ") {
		return nil
	}
	refs := references{}
	for _, m := range definition.FindAllStringSubmatch(source, -1) {
		if name := strings.ToLower(m[1]); refs[name] == nil && len(m[2]) <= maxDefinition {
			refs[name] = &reference{address: m[2]}
		}
	}
	return refs
}

// resolve reads the [name] at the start of s. After [] or nothing, the label is the name.
func (refs references) resolve(label, s string) (address string, size int) {
	if len(refs) == 0 || len(label) > maxTitle || isFootnote(label) || strings.HasPrefix(s, ": ") {
		return "", 0
	}
	name := label
	if end := strings.IndexByte(s[:min(len(s), maxTitle)], ']'); end > 0 && s[0] == '[' {
		name, size = cmp.Or(s[1:end], label), end+1
	}
	ref := refs[strings.ToLower(name)]
	if ref == nil {
		return "", 0
	}
	ref.used = true
	return ref.address, size
}

// isFootnote reports whether label is like those of [1][2] or [^a], which stay as they are.
func isFootnote(label string) bool {
	return strings.HasPrefix(label, "^") || strings.Trim(label, "0123456789") == ""
}

// defines reports whether line is the definition of a link that has been
// shown. Any other stays text, as a list of sources should.
func (refs references) defines(line string) bool {
	if len(refs) == 0 {
		return false
	}
	m := definition.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	ref := refs[strings.ToLower(m[1])]
	return ref != nil && ref.used && ref.address == m[2]
}
