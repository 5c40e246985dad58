// Package phrase holds what the gateway itself says in a chat, in English and Chinese.
package phrase

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Language is one that the gateway speaks.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// A Phrase is one thing that the gateway says. Its texts may hold {placeholders}.
type Phrase struct{ key, english, chinese string }

// all is complete once every package has been initialised.
var all = map[string]Phrase{}

// New declares a phrase, in a package-level variable. Operators reword it by its key.
func New(key, english, chinese string) Phrase {
	if _, taken := all[key]; taken {
		panic("phrase " + key + " is declared twice")
	}
	all[key] = Phrase{key, english, chinese}
	return all[key]
}

// Keys lists the keys of all phrases.
func Keys() []string { return slices.Sorted(maps.Keys(all)) }

// A Book is an operator's own wording, by language and key.
type Book struct {
	English map[string]string `yaml:"en"`
	Chinese map[string]string `yaml:"zh"`
}

// Check reports keys that name no phrase, and blank texts.
func (b *Book) Check(report func(key, problem string)) {
	for language, texts := range map[Language]map[string]string{English: b.English, Chinese: b.Chinese} {
		for key, text := range texts {
			if _, ok := all[key]; !ok {
				report(string(language), fmt.Sprintf("has no phrase %q; the phrases are %s", key, strings.Join(Keys(), ", ")))
			} else if strings.TrimSpace(text) == "" {
				report(string(language), fmt.Sprintf("has a blank text for %q; write one, or leave the key out", key))
			}
		}
	}
}

// Say words a phrase. Values are pairs of a placeholder's name and its text.
func (b Book) Say(l Language, p Phrase, values ...string) string {
	text, own := p.english, b.English
	if l == Chinese {
		text, own = p.chinese, b.Chinese
	}
	if reworded, ok := own[p.key]; ok {
		text = reworded
	}
	if len(values) == 0 {
		return text
	}
	pairs := slices.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = "{" + pairs[i] + "}"
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
