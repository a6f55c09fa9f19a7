package main

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/internal/testrig"
)

func TestTheDefinitionsKeepToTheirBudget(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "builder")
	builder := seated(t, home, "builder")
	listed, err := builder.ListTools(t.Context(), nil)
	testrig.Must(t, err)
	instructions := builder.InitializeResult().Instructions

	sent, err := json.Marshal(listed.Tools)
	testrig.Must(t, err)
	if size := len(instructions) + len(sent); size >= 9500 {
		t.Errorf("a host is sent %d bytes of definitions", size)
	}

	// The tokenizers are in bench/, whose tokens part counts this same text. It finds no fewer bytes to a token.
	const bytesPerToken = 4.0
	var given strings.Builder
	given.WriteString(instructions + "\n")
	for _, tool := range listed.Tools {
		forModel := sdk.Tool{Name: "mcp__saipost-builder__" + tool.Name, Description: tool.Description}
		forModel.InputSchema = tool.InputSchema
		testrig.Must(t, json.NewEncoder(&given).Encode(forModel))
	}
	if tokens := float64(given.Len()) / bytesPerToken; tokens >= 2000 {
		t.Errorf("a model is given %d bytes of definitions, which may be %.0f tokens", given.Len(), tokens)
	}
}

// A host may hold its model to the schema. These are named by results, or reach what nothing else does.
func TestTheDefinitionsListWhatAModelMustBeAbleToSend(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "builder")
	listed, err := seated(t, home, "builder").ListTools(t.Context(), nil)
	testrig.Must(t, err)
	needed := map[string]string{
		"brief": "space", "check": "space by", "decide": "space by", "doc": "space", "doc_write": "space",
		"handoff": "space", "ledger": "space links", "promote": "space", "recall": "space", "remember": "space",
		"legacy": "id text offset", "seats": "after",
	}
	for _, tool := range listed.Tools {
		schema, err := json.Marshal(tool.InputSchema)
		testrig.Must(t, err)
		for field := range strings.FieldsSeq(needed[tool.Name]) {
			testrig.Equal(t, tool.Name+" lists "+field, strings.Contains(string(schema), `"`+field+`":{`), true)
		}
	}
}
