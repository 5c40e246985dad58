package markup

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// URLs, Windows paths and LaTeX are full of Markdown's markers, and mean none
// of them. The functions here measure such text, so that it can be stepped over.

// afterColon measures the rest of a URL or a Windows path whose colon is source[i].
func afterColon(source string, i int) int {
	rest := source[i:]
	afterDrive := i > 0 && isLetter(source[i-1]) && (i == 1 || !isWordByte(source[i-2]))
	if strings.HasPrefix(rest, "://") || afterDrive && strings.HasPrefix(rest, `:\`) && !strings.HasPrefix(rest, `:\\`) {
		return addressLength(rest)
	}
	return 0
}

// isSharePath reports whether s starts like \\server\share.
func isSharePath(s string) bool {
	host, ok := strings.CutPrefix(s, `\\`)
	rest := strings.TrimLeftFunc(host, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' })
	return ok && len(rest) < len(host) && len(rest) > 1 && rest[0] == '\\' && rest[1] != '\\'
}

// addressLength leaves out the punctuation, and the markers, that follow an address.
func addressLength(s string) int {
	end := 0
	for end < len(s) && s[end] > ' ' && s[end] < utf8.RuneSelf && !strings.ContainsRune("`<>[]\"", rune(s[end])) &&
		(s[end] != '*' || end > 0 && s[end-1] == '\\' && !strings.HasPrefix(s[end:], "**")) {
		end++
	}
	return len(strings.TrimRight(s[:end], "_~.,:;!?)'"))
}

const maxFormula = 1000

var (
	formulaBounds = [][2]string{{"$$", "$$"}, {"$", "$"}, {`\(`, `\)`}, {`\[`, `\]`}}
	latex         = regexp.MustCompile(`\\[a-zA-Z]|\^|_\{`)
)

// formulaLength measures the LaTeX that s starts with. Prices and escaped
// brackets have the same bounds, but no command, power or index between them.
func formulaLength(s string) int {
	for _, bounds := range formulaBounds {
		rest, ok := strings.CutPrefix(s[:min(len(s), maxFormula)], bounds[0])
		if !ok {
			continue
		}
		if bounds[0] != bounds[1] {
			rest, _, _ = strings.Cut(rest, bounds[0])
		}
		formula, _, closed := strings.Cut(rest, bounds[1])
		isPrice := bounds[0] == "$" && (strings.TrimSpace(formula) != formula || strings.Contains(formula, "\n"))
		if !closed || isPrice || !latex.MatchString(formula) || strings.Contains(formula, "**") || strings.Contains(formula, "`") {
			return 0
		}
		return len(bounds[0]) + len(formula) + len(bounds[1])
	}
	return 0
}
