package op

import (
	"cmp"
	"encoding"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// MaxTarget is the size of the longest path and query, in bytes.
const MaxTarget = 120 << 10

// ID is an id in a path as a user typed it: whole, or its first 8 or more hex digits.
type ID string

// MarshalText refuses anything else, which could name another route.
func (id ID) MarshalText() ([]byte, error) {
	prefix, err := envelope.ParsePrefix(string(id))
	return []byte(prefix.String()), err
}

// Prefix reads the id.
func (id ID) Prefix() (envelope.Prefix, error) { return envelope.ParsePrefix(string(id)) }

// SeatName is a seat's name in a URL, in any letter case.
type SeatName string

// MarshalText refuses what no seat can be called.
func (name SeatName) MarshalText() ([]byte, error) {
	return []byte(name), envelope.CheckSeat(string(name))
}

// Parameter is a field of an input that goes in the URL.
type Parameter struct {
	Name   string
	InPath bool // or else in the query
	Field  reflect.StructField
}

func (i *Info) findParameters() (found []Parameter) {
	if i.In.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(i.In) {
		name := cmp.Or(field.Tag.Get("url"), strings.ToLower(field.Name))
		inPath := strings.Contains(i.Route, "{"+name+"}")
		if !field.Anonymous && (inPath || !i.TakesBody()) {
			found = append(found, Parameter{name, inPath, field})
		}
	}
	return found
}

// Target writes the path and query of a request. The query leaves out fields that are zero.
func (o Op[In, Out]) Target(in In) (string, error) {
	target, query := o.Path(), url.Values{}
	for _, p := range o.Parameters() {
		field := reflect.ValueOf(in).FieldByIndex(p.Field.Index)
		if field.IsZero() && !p.InPath {
			continue
		}
		texts, err := format(field)
		if err != nil {
			return "", err
		}
		if p.InPath {
			target = strings.Replace(target, "{"+p.Name+"}", url.PathEscape(texts[0]), 1)
		} else if len(texts) > 0 {
			query[p.Name] = texts
		}
	}
	if len(query) > 0 {
		target += "?" + query.Encode()
	}
	if len(target) > MaxTarget {
		return "", refusal.RequestTooBig.New("the request's path and query are over %d bytes", MaxTarget)
	}
	return target, nil
}

func format(field reflect.Value) (texts []string, err error) {
	switch value := field.Interface().(type) {
	case time.Time:
		return []string{value.UTC().Format(time.RFC3339)}, nil
	case encoding.TextMarshaler:
		text, err := value.MarshalText()
		return []string{string(text)}, err
	case bool:
		return []string{strconv.FormatBool(value)}, nil
	case int, int64, *int64:
		return []string{strconv.FormatInt(reflect.Indirect(field).Int(), 10)}, nil
	case []string:
		return value, nil
	case map[string]postoffice.Verdict:
		for id, verdict := range value {
			texts = append(texts, id+"="+string(verdict))
		}
		return texts, nil
	}
	return []string{field.String()}, nil
}

// ParseTarget sets the fields of in that a request has in its URL.
// It refuses a parameter that it does not know, as a mistyped filter would silently select too much.
func (o Op[In, Out]) ParseTarget(in *In, pathValue func(name string) string, rawQuery string) error {
	parameters := o.Parameters()
	if len(parameters) == 0 && !o.Who.NeedsLogin() { // probes and proxies add parameters of their own
		return nil
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return refusal.BadRequest.New("the query string is malformed")
	}
	for name, given := range query {
		i := slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == name && !p.InPath })
		if i < 0 || len(given) > 1 && !parameters[i].repeats() {
			return refusal.BadRequest.New("%s is not a parameter of this route, or is repeated", refusal.Quote(name))
		}
	}
	for _, p := range parameters {
		given := query[p.Name]
		if p.InPath {
			given = []string{pathValue(p.Name)}
		}
		if len(given) == 0 {
			continue
		}
		if err := parse(reflect.ValueOf(in).Elem().FieldByIndex(p.Field.Index), p.Name, given); err != nil {
			return err
		}
	}
	return nil
}

// repeats reports whether a query may give the parameter several times.
func (p Parameter) repeats() bool {
	return p.Field.Type.Kind() == reflect.Slice || p.Field.Type.Kind() == reflect.Map
}

// parse goes by a field's type: an int is a count from 1, an int64 a position from 0, and an *int64 any whole number.
func parse(field reflect.Value, name string, given []string) (err error) {
	text := given[0]
	switch value := field.Addr().Interface().(type) {
	case *time.Time:
		*value, err = time.Parse(time.RFC3339, text)
		if err != nil {
			return refusal.BadTime.New("%s is not an RFC 3339 time", name).WithHint("Write it as 2026-03-01T09:30:00Z.")
		}
	case encoding.TextUnmarshaler:
		if text != "" {
			return value.UnmarshalText([]byte(text))
		}
	case *bool:
		*value = text == "true"
		if text != "true" && text != "false" {
			return refusal.BadRequest.New("%s is true or false", name)
		}
	case *int:
		*value, err = strconv.Atoi(text)
		if err != nil || *value < 1 {
			return refusal.BadBudget.New("%s is not a whole number from 1 up", name)
		}
	case *int64:
		*value, err = strconv.ParseInt(text, 10, 64)
		if err != nil || *value < 0 {
			return refusal.BadBudget.New("%s is not a whole number from 0 up", name)
		}
	case **int64:
		*value = new(int64)
		**value, err = strconv.ParseInt(text, 10, 64)
		if err != nil {
			return refusal.BadRequest.New("the %s is not a whole number", name)
		}
	case *[]string:
		*value = given
	case *map[string]postoffice.Verdict:
		*value = map[string]postoffice.Verdict{}
		for _, pair := range given {
			id, verdict, _ := strings.Cut(pair, "=")
			(*value)[id] = postoffice.Verdict(verdict)
		}
	default:
		field.SetString(text)
	}
	return nil
}
