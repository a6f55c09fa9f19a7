package tokens

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// host stands between `saipost mcp` and a model, and keeps all that the model would write and read.
type host struct {
	*sdk.ClientSession
	transcript string
}

// toolPrefix is what Claude Code puts before each tool's name, for a seat that `saipost setup` added.
const toolPrefix = "mcp__saipost-builder__"

func (p post) connect(ctx context.Context, seat string, flags ...string) (*host, error) {
	server := p.Command(ctx, append([]string{"mcp", "--as", seat}, flags...)...)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(ctx, &sdk.CommandTransport{Command: server}, nil)
	return &host{ClientSession: session}, err
}

// definitions returns each tool as a model is given it, by its name. Annotations are for the host alone.
func (h *host) definitions(ctx context.Context) (map[string]string, error) {
	byName := map[string]string{}
	for tool, err := range h.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		given := sdk.Tool{Name: toolPrefix + tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, OutputSchema: tool.OutputSchema}
		definition, err := json.Marshal(given)
		if err != nil {
			return nil, err
		}
		byName[tool.Name] = string(definition) + "\n"
	}
	return byName, nil
}

type arguments map[string]string

// call returns the result's text, followed by its structured form if it has one.
func (h *host) call(ctx context.Context, tool string, given arguments) (string, error) {
	result, err := h.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: given})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, content := range result.Content {
		text, ok := content.(*sdk.TextContent)
		if !ok {
			return "", fmt.Errorf("%s gave a %T, which cannot be counted", tool, content)
		}
		parts = append(parts, text.Text)
	}
	if result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(structured))
	}
	text := strings.Join(parts, "\n")
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, text)
	}
	written, _ := json.Marshal(given) // it holds only strings
	h.transcript += fmt.Sprintf("{\"name\":%q,\"input\":%s}\n%s\n", toolPrefix+tool, written, text)
	return text, nil
}

// pages repeats a call until it has had every page, and returns the lines of them all.
func (h *host) pages(ctx context.Context, tool string, given arguments) (lines []string, err error) {
	for {
		text, err := h.call(ctx, tool, given)
		if err != nil {
			return nil, err
		}
		page := strings.Split(text, "\n")
		lines = append(lines, page...)
		cursor, more := strings.CutPrefix(page[len(page)-1], "There is more: repeat the call with cursor ")
		if !more {
			return lines, nil
		}
		given["cursor"] = cursor
	}
}

// spent returns the transcript, and starts another.
func (h *host) spent() (transcript string) {
	transcript, h.transcript = h.transcript, ""
	return transcript
}
