package channels_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/waypost-gateway/waypost/channels"
)

const typicalAnswer = "## Steps\n\nRun `make test`, then read **the [guide](https://example.com/guide)**.\n\n1. Build it\n2. Ship it\n\n```go\nif err != nil {\n\treturn err\n}\n```\n\n"

func BenchmarkRenderShort(b *testing.B) {
	for _, c := range [][2]string{{"prose", "Sure. The meeting is at 10:30 tomorrow, in room 4."}, {"markdown", typicalAnswer}} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				channels.Render(c[1], telegram)
			}
		})
	}
}

// BenchmarkRenderLong shows linear time as the same MB/s at both sizes. Most of
// its inputs take quadratic time in one Markdown parser or another.
func BenchmarkRenderLong(b *testing.B) {
	repeated := func(unit string) func(int) string {
		return func(size int) string { return strings.Repeat(unit, size/len(unit)) }
	}
	halves := func(first, middle, second string) func(int) string {
		return func(size int) string { return repeated(first)(size/2) + middle + repeated(second)(size/2) }
	}
	growing := func(unit func(int) string) func(int) string {
		return func(size int) string {
			var s strings.Builder
			for n := 1; s.Len() < size; n++ {
				s.WriteString(unit(n))
			}
			return s.String()
		}
	}
	inputs := map[string]func(int) string{
		"typical":         repeated(typicalAnswer),
		"chinese":         repeated("**注意：**请先备份数据，再继续。"),
		"one word":        repeated("x"),
		"emoji":           repeated("🇨🇳"),
		"one cluster":     repeated("\u0301"),
		"spaces":          halves(" ", "x", " \n"),
		"spaces in code":  func(size int) string { return "```\nx" + repeated(" ")(size) + "x" },
		"emphases":        repeated("*a* "),
		"unmatched":       halves("*a ", "", "b_ "),
		"nested emphasis": halves("*a **a ", "b", " a** a*"),
		"brackets":        halves("[", "a", "]"),
		"open links":      repeated("[a](b"),
		"open addresses":  repeated("[a](<b <http://"),
		"closed labels":   halves("[", "a", "](x"),
		"nested links":    halves("[", "a", "](https://e.com)"),
		"references":      halves("[a][x] ", "\n\n", "[x]: https://e.com\n"),
		"backticks":       growing(func(n int) string { return "a" + strings.Repeat("`", n) }),
		"escapes":         repeated("\\`` &a \\\\a :// C:\\_"),
		"formulas":        repeated("\\( $a \\[ $$"),
		"formula blocks":  repeated("$$\n- a\n"),
		"inner fences":    func(size int) string { return "```" + halves("x", "\n", "```a\n")(size) },
		"quotes":          repeated("> "),
		"lists":           repeated("- * "),
		"indented lists":  growing(func(n int) string { return strings.Repeat("  ", n) + "- a\n" }),
		"blank in lists":  halves("- ", "a", "\n"),
		"long table":      func(size int) string { return "a|b\n-|-\n" + repeated("`c\\|`|d\n")(size) },
		"wide table":      halves("|a", "\n|-|\n", "|b\n"),
		"table rules":     repeated("|-|\n"),
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, size := range []int{32 << 10, 512 << 10} {
			source := inputs[name](size)
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(source) * len(allLimits)))
				for b.Loop() {
					for _, l := range allLimits {
						channels.Render(source, l)
					}
				}
			})
		}
	}
}
