package config

import (
	"net/netip"
	"testing"
	"time"
)

// shapes has a field of each kind that a package may declare.
type shapes struct {
	Inline  part            `yaml:",inline"`
	Pointer *part           `yaml:"pointer"`
	List    []part          `yaml:"list"`
	ByName  map[string]part `yaml:"by_name"`
	Text    string          `yaml:"text"`
	IDs     []string        `yaml:"ids"`
	Numbers []int64         `yaml:"numbers"`
	Rate    float64         `yaml:"rate"`
	On      *bool           `yaml:"enabled"`
	Wait    time.Duration   `yaml:"wait"`
	At      time.Time       `yaml:"at"`
	Addr    netip.Addr      `yaml:"addr" secret:"true"`
}

type part struct {
	Size uint8  `yaml:"size"`
	Note string `yaml:"note"`
}

func (p *part) Default() { p.Size = 7 }

func (p *part) Check(report func(key, problem string)) {
	if p.Size == 0 {
		report("size", "must be above zero")
	}
}

func decodeShapes(text string) (s shapes, err error) {
	errs := &Error{File: "f"}
	env := vars{"N": " 12\n", "EMPTY": "", "YAML": `a: [b, "${N}"] # c`}
	if root := parse([]byte(text), errs); root != nil {
		decode(root, &s, env.get, errs)
	}
	return s, errs.orNil()
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]shapes{
		"pointer: {note: n}":                                         {Pointer: &part{7, "n"}},
		"list: [{}, {size: 010}]":                                    {List: []part{{Size: 7}, {Size: 10}}},
		"by_name: {1: {size: 2}, b: }":                               {ByName: map[string]part{"1": {Size: 2}, "b": {Size: 7}}},
		"ids: [007, 1e3, 0x1F, no, 1.0]":                             {IDs: []string{"007", "1e3", "0x1F", "no", "1.0"}},
		"ids: 123456789012345678901234":                              {IDs: []string{"123456789012345678901234"}},
		"ids: ${EMPTY}":                                              {IDs: []string{}},
		"ids: [${YAML}, x${EMPTY}]":                                  {IDs: []string{`a: [b, "${N}"] # c`, "x"}},
		`numbers: [${N}, "-5", 1_000.0]`:                             {Numbers: []int64{12, -5, 1000}},
		"text: ${UNSET:-a b} $${N} $N":                               {Text: "a b ${N} $N"},
		"text: 'it''s' # ${UNSET}":                                   {Text: "it's"},
		"{ids: [tg:1, http://h:1/a], text: 12:AB-c}":                 {IDs: []string{"tg:1", "http://h:1/a"}, Text: "12:AB-c"},
		"list: [{note: 127.0.0.1:80, size: 1}, {note: ${UNSET:-a}}]": {List: []part{{1, "127.0.0.1:80"}, {7, "a"}}},
		"size: ${EMPTY}":                                             {},
		"rate: 1e+05":                                                {Rate: 100000},
		"enabled: Off":                                               {On: new(false)},
		"wait: 1d 12h":                                               {Wait: 36 * time.Hour},
		"at: 2027-01-04 08:00:00Z":                                   {At: time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)},
		"addr: 127.0.0.1":                                            {Addr: netip.MustParseAddr("127.0.0.1")},

		"x-a: &a {size: 1, note: a}\nx-b: &b {size: 2}\nlist: [*a, {note: own, <<: [*b, *a]}]": {List: []part{{1, "a"}, {2, "own"}}},
	} {
		want.Inline.Size = 7
		got, err := decodeShapes(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
		equal(t, got, want)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"size: 256":                  "f:1: size must be a whole number",
		"by_name:\n  a:\n   size: 0": "f:3: by_name.a.size must be above zero",
		"numbers:\n- 1\n- 1,5":       "f:3: numbers[1] must be a whole number",
		"ids:\n- 1\n- ${UNSET}":      "f:3: ids[1] needs UNSET",
		"ids: 1, 2":                  "f:1: ids has a comma",
		"ids: [~]":                   "f:1: ids[0] is empty",
		"text: [a]":                  "f:1: text must be a single value",
		"text: ${N":                  "f:1: text has a ${ that names no variable",
		"rate: nan":                  "f:1: rate must be a number",
		"enabled: maybe":             "f:1: enabled must be true or false",
		"at: 2027-01-04 08:00":       "f:1: at must be a time with seconds and a zone",
		"addr: hunter2":              "f:1: addr is not valid",
		"pointer: {hunter2x9}":       "f:1: pointer.… is not a known key; the keys here are size, note",
		"pointer: &a {note: *a}":     "f:1: has a *name with no &name",
	} {
		_, err := decodeShapes(text)
		wantProblems(t, err, want)
	}
}
