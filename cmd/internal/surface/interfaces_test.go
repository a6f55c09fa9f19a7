package surface

import (
	"encoding/json"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/cmd/internal/cli"
	"github.com/saipost/saipost/cmd/internal/mcp"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (f facts) addCommands() {
	for queue := []*cobra.Command{cli.Tree()}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		cmd := queue[0]
		f.add("command %s", cmd.CommandPath())
		for _, alias := range cmd.Aliases {
			f.add("command %s, also as %s", cmd.CommandPath(), alias)
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden {
				return
			}
			f.add("flag %s --%s %s %s", cmd.CommandPath(), flag.Name, flag.Value.Type(), flag.DefValue)
			if flag.Shorthand != "" {
				f.add("flag %s -%s is --%s", cmd.CommandPath(), flag.Shorthand, flag.Name)
			}
		})
	}
}

func (f facts) addCodes() {
	for _, code := range refusal.Codes() {
		f.add("code %s exit %d http %d", code, cli.ExitStatus(code), code.Status())
	}
}

// addAPI reads the specification, which the tests of package api hold the handlers to, member by member.
func (f facts) addAPI(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile(testrig.Repository("spec/openapi.yaml"))
	testrig.Must(t, err)
	for name, schema := range spec.Components.Schemas {
		f.addSchema("schema "+name+" ", schema)
	}
	for pattern, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := "route " + method + " " + pattern
			f.add("%s login=%t", route, operation.Security == nil)
			for _, parameter := range slices.Concat(item.Parameters, operation.Parameters) {
				f.addSchema(route+" "+parameter.Value.In+" "+parameter.Value.Name+mark(parameter.Value.Required), parameter.Value.Schema)
			}
			if operation.RequestBody != nil {
				for _, body := range operation.RequestBody.Value.Content {
					f.addSchema(route+" takes ", body.Schema)
				}
			}
			for status, response := range operation.Responses.Map() {
				for _, body := range response.Value.Content {
					f.addSchema(route+" "+status+" ", body.Schema)
				}
			}
		}
	}
}

// mark flags a member that is required.
func mark(required bool) string { return map[bool]string{true: "!"}[required] }

func (f facts) addSchema(at string, schema *openapi3.SchemaRef) {
	switch {
	case schema == nil:
		return
	case schema.Ref != "":
		f.add("%s %s", strings.TrimSpace(at), path.Base(schema.Ref))
		return
	}
	s := schema.Value
	for _, kind := range s.Type.Slice() {
		f.add("%s %s", strings.TrimSpace(at), kind)
	}
	for _, value := range s.Enum {
		f.add("%s = %v", strings.TrimSpace(at), value)
	}
	for name, member := range s.Properties {
		f.addSchema(at+"."+name+mark(slices.Contains(s.Required, name)), member)
	}
	for _, part := range slices.Concat(s.AllOf, s.OneOf, s.AnyOf) {
		f.addSchema(at, part)
	}
	f.addSchema(at+"[]", s.Items)
	f.addSchema(at+".*", s.AdditionalProperties.Schema)
}

func (f facts) addTools(t *testing.T) {
	fromHost, toServer := io.Pipe()
	fromServer, toHost := io.Pipe()
	served := make(chan error, 1)
	c, err := client.New(client.Options{Home: t.TempDir()})
	testrig.Must(t, err)
	go func() {
		served <- mcp.Serve(t.Context(), mcp.Options{Client: c, Seat: "anyone", In: fromHost, Out: toHost})
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	testrig.Must(t, err)
	for tool, err := range session.Tools(t.Context(), nil) {
		testrig.Must(t, err)
		schema, err := json.Marshal(tool.InputSchema)
		testrig.Must(t, err)
		f.addSchema("tool "+tool.Name+" ", testrig.Decode[*openapi3.SchemaRef](t, schema))
		f.addArguments(t, session, tool.Name)
	}
	testrig.Must(t, session.Close())
	testrig.Must(t, <-served)
}

var optionalArgument = regexp.MustCompile(`(\w+) \((\w+)\)`)

// addArguments adds those that a tool takes although its definition leaves them out. A refusal lists them all.
func (f facts) addArguments(t *testing.T, session *sdk.ClientSession, tool string) {
	refused, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: map[string]int{"?": 1}})
	testrig.Must(t, err)
	for _, argument := range optionalArgument.FindAllStringSubmatch(refused.Content[0].(*sdk.TextContent).Text, -1) {
		f.add("tool %s .%s %s", tool, argument[1], argument[2])
	}
}
