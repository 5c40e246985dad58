package config

import (
	"cmp"
	"encoding"
	"log/slog"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// variable matches ${NAME}, ${NAME:-default}, any other ${, and the escape $${.
var variable = regexp.MustCompile(`\$\$\{|\$\{(?:(\w+)(:-[^{}\n]*)?\})?`)

// expand replaces the variables in a scalar. What they hold is never read as
// YAML, nor expanded in turn.
func (d *decoder) expand(n *node, key string) (text string, ok bool) {
	if n.variable != "" {
		return n.text, true
	}
	var used, unset []string
	malformed := false
	text = variable.ReplaceAllStringFunc(n.text, func(match string) string {
		m := variable.FindStringSubmatch(match)
		name, fallback := m[1], m[2]
		if name == "" {
			malformed = malformed || match == "${"
			return "${"
		}
		value, set := d.getenv(name)
		if !set && fallback == "" {
			unset = append(unset, name)
		} else if set {
			used = append(used, name)
		}
		return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
	})
	switch {
	case malformed:
		d.report(key, "has a ${ that names no variable; write ${NAME}, or $${ for the characters themselves")
	case unset != nil:
		d.report(key, "needs "+strings.Join(unset, " and ")+" from the environment; set it there, or write the value here")
	default:
		d.places[key] = place{d.places[key].line, strings.Join(used, " and ")}
	}
	return text, !malformed && unset == nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// setScalar reads text as v's type, or says how it should have been written.
func setScalar(v reflect.Value, text string) (problem string) {
	var err error
	switch p := v.Addr().Interface().(type) {
	case *time.Duration:
		*p, err = parseDuration(text)
		problem = "must be a length of time with its unit, such as 30s, 5m, 24h or 7d"
	case *time.Time:
		*p, err = time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
		problem = "must be a time with seconds and a zone, such as 2027-01-04T08:00:00+08:00"
	case *slog.Level:
		err = p.UnmarshalText([]byte(strings.TrimSuffix(strings.ToLower(text), "ing")))
		problem = "must be debug, info, warn or error"
	case encoding.TextUnmarshaler:
		if err = p.UnmarshalText([]byte(text)); err != nil {
			problem = "is not valid: " + err.Error()
		}
	default:
		return setBasic(v, text)
	}
	if err == nil {
		return ""
	}
	return problem
}

func setBasic(v reflect.Value, text string) (problem string) {
	number := strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0")
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		b, ok := booleans[strings.ToLower(text)]
		if !ok {
			return "must be true or false"
		}
		v.SetBool(b)
	case v.CanInt():
		n, err := strconv.ParseInt(number, 10, v.Type().Bits())
		if err != nil {
			return "must be a whole number in plain digits, such as 100"
		}
		v.SetInt(n)
	case v.CanUint():
		n, err := strconv.ParseUint(number, 10, v.Type().Bits())
		if err != nil {
			return "must be a whole number in plain digits, and not negative"
		}
		v.SetUint(n)
	case v.CanFloat():
		n, err := strconv.ParseFloat(number, v.Type().Bits())
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return "must be a number, such as 20 or 0.5"
		}
		v.SetFloat(n)
	default:
		panic("config: no way to read a " + v.Type().String())
	}
	return ""
}

var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// parseDuration is [time.ParseDuration] with days, and with spaces allowed.
func parseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	if m := leadingDays.FindStringSubmatch(text); m != nil {
		days, _ := strconv.Atoi(m[1]) // five digits always fit
		text = strconv.Itoa(24*days) + "h" + m[2]
	}
	return time.ParseDuration(text)
}
