package op

import (
	"encoding"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/recall"
)

var update = flag.Bool("update", false, "rewrite the paths of spec/openapi.yaml")

const specPath = "spec/openapi.yaml"

// The table decides which operations the specification has, who may call them, their limits and their parameters.
// Prose and schemas that are there stay. Those that are missing are written from the operation's name and types.
func TestTheSpecificationFollowsTheTable(t *testing.T) {
	path := testrig.Repository(specPath)
	have := string(testrig.Read(t, path))
	before, rest, _ := strings.Cut(have, "\npaths:\n")
	paths, after, _ := strings.Cut(rest, "\ncomponents:\n")
	want := before + "\npaths:\n" + writePaths(paths+"\n") + "components:\n" + after
	if *update {
		testrig.Write(t, path, []byte(want))
	} else if want != have {
		t.Errorf("%s is stale: run go test ./postoffice/internal/op -update", specPath)
	}

	spec, err := openapi3.NewLoader().LoadFromData([]byte(want))
	testrig.Must(t, err)
	testrig.Must(t, spec.Validate(t.Context()))
	for _, o := range All() {
		item := spec.Paths.Value(o.Path())
		var declared, described []string
		for _, p := range o.Parameters() {
			declared = append(declared, p.in()+" "+p.Name)
		}
		for _, p := range slices.Concat(item.Parameters, item.GetOperation(o.Method()).Parameters) {
			described = append(described, p.Value.In+" "+p.Value.Name)
		}
		slices.Sort(declared)
		slices.Sort(described)
		testrig.Equal(t, "the parameters of "+o.Route, fmt.Sprint(described), fmt.Sprint(declared))
	}
}

// members cuts a YAML mapping at its keys, and gives the lines of each as they stand, so that their layout is kept.
func members(mapping string, indent int) map[string]string {
	key := regexp.MustCompile(fmt.Sprintf(`^ {%d}([^ :]+):`, indent))
	found, name := map[string]string{}, ""
	for line := range strings.Lines(mapping) {
		if match := key.FindStringSubmatch(line); match != nil {
			name = match[1]
		}
		found[name] += line
	}
	return found
}

// writePaths keeps the order of the paths that are there, and puts new ones last.
func writePaths(text string) string {
	old, byPath := members(text, 2), map[string][]*Info{}
	for _, o := range All() {
		byPath[o.Path()] = append(byPath[o.Path()], o)
	}
	place := func(path string) int {
		before, _, _ := strings.Cut(text, "  "+path+":\n")
		return len(before)
	}
	paths := slices.Sorted(maps.Keys(byPath))
	slices.SortStableFunc(paths, func(a, b string) int { return place(a) - place(b) })
	var out strings.Builder
	for _, path := range paths {
		item := members(old[path], 4)
		out.WriteString("  " + path + ":\n")
		out.WriteString(kept(item, 4, "parameters", parameters(byPath[path][0], "path")))
		for _, o := range byPath[path] {
			method := strings.ToLower(o.Method())
			out.WriteString("    " + method + ":\n" + writeOperation(o, members(item[method], 6)))
		}
	}
	return out.String()
}

func writeOperation(o *Info, old map[string]string) string {
	facts := fmt.Sprintf("{name: %q, who: %q, max_body_bytes: %d, runs: %s}", o.Name, o.Who, o.MaxBody, o.Runs)
	var security, body string
	if !o.Who.NeedsLogin() {
		security = "[]"
	}
	if o.TakesBody() && len(properties(o.In, 0)) > 0 {
		body = "{" + content(o.In) + "}"
	}
	responses := `{"200": {description: The answer., ` + content(o.Out) + `}, default: ` + ref("responses/Refusal") + "}"
	return kept(old, 6, "summary", fmt.Sprintf("%q", strings.ToUpper(o.Name[:1])+o.Name[1:]+".")) +
		kept(old, 6, "description", "") +
		kept(nil, 6, "x-operation", facts) +
		kept(nil, 6, "security", security) +
		kept(old, 6, "parameters", parameters(o, "query")) +
		kept(old, 6, "requestBody", body) +
		kept(old, 6, "responses", responses)
}

// kept returns a member as it stands, or else with a new value, if there is one.
func kept(old map[string]string, indent int, key, value string) string {
	if old[key] != "" || value == "" {
		return old[key]
	}
	return strings.Repeat(" ", indent) + key + ": " + value + "\n"
}

func (p Parameter) in() string {
	if p.InPath {
		return "path"
	}
	return "query"
}

func parameters(o *Info, in string) string {
	var all []string
	for _, p := range o.Parameters() {
		if p.in() == in {
			all = append(all, fmt.Sprintf("{name: %s, in: %s, required: %t, schema: %s}", p.Name, in, p.InPath, schema(p.Field.Type)))
		}
	}
	if all == nil {
		return ""
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func ref(name string) string { return `{$ref: "#/components/` + name + `"}` }

func content(t reflect.Type) string {
	return "content: {application/json: {schema: " + schema(t) + "}}"
}

var namedSchemas = map[reflect.Type]string{
	reflect.TypeFor[envelope.Hash]():       "Hash",
	reflect.TypeFor[time.Time]():           "Time",
	reflect.TypeFor[roster.Seat]():         "Seat",
	reflect.TypeFor[postoffice.Item]():     "Item",
	reflect.TypeFor[postoffice.Delivery](): "Delivery",
	reflect.TypeFor[postoffice.Error]():    "Error",
	reflect.TypeFor[recall.Item]():         "Recalled",
	reflect.TypeFor[recall.Matter]():       "Matter",
}

// schema describes a type. Within lists the structs that it stands in, as one may hold itself.
func schema(t reflect.Type, within ...reflect.Type) string {
	switch kind := t.Kind(); {
	case namedSchemas[t] != "":
		return ref("schemas/" + namedSchemas[t])
	case kind == reflect.Pointer:
		return schema(t.Elem(), within...)
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "{type: string}"
	case kind == reflect.Bool:
		return "{type: boolean}"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "{type: number}"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "{type: string, format: byte}"
	case kind == reflect.Slice || kind == reflect.Array:
		return "{type: array, items: " + schema(t.Elem(), within...) + "}"
	case kind == reflect.Map || kind == reflect.Interface || slices.Contains(within, t):
		return "{type: object, additionalProperties: true}"
	case kind == reflect.Struct && t.NumField() > 0 && t.Field(0).Anonymous:
		first, rest := schema(t.Field(0).Type, within...), strings.Join(properties(t, 1, within...), ", ")
		return "{allOf: [" + first + ", {type: object, properties: {" + rest + "}}]}"
	case kind == reflect.Struct:
		return "{type: object, properties: {" + strings.Join(properties(t, 0, within...), ", ") + "}}"
	}
	return "{type: integer}"
}

// properties describes the fields of a struct that have a name in JSON, from the one with this index.
func properties(t reflect.Type, from int, within ...reflect.Type) (all []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" && field.Index[0] >= from {
			all = append(all, name+": "+schema(field.Type, append(within, t)...))
		}
	}
	return all
}
