package chat

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/saipost/saipost/bench/lab/internal/fault"
)

// Settings are the same for every call of a run.
type Settings struct {
	MaxTokens   int      `json:"max_tokens"`
	Temperature *float64 `json:"temperature,omitempty"` // nil leaves it to the endpoint
}

// Request is one prompt, in a conversation of its own.
type Request struct {
	Settings
	Model, Prompt string
	OtherLimit    bool // see ErrOtherLimit
}

// Reply is what a model answered.
type Reply struct {
	Model  string `json:"model,omitempty"` // as the endpoint reported it, which may not be the one asked for
	Text   string `json:"text"`
	Finish string `json:"finish,omitempty"`
	Usage  Usage  `json:"usage,omitzero"`
}

// Usage is the endpoint's own count of tokens.
type Usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// content is text, which an endpoint may give as null or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return nil
}

// Complete asks for one answer.
func (e Endpoint) Complete(ctx context.Context, r Request) (Reply, error) {
	asked := struct {
		Model       string    `json:"model"`
		Messages    []message `json:"messages"`
		Temperature *float64  `json:"temperature,omitempty"`
		Limit       int       `json:"max_tokens,omitempty"`
		OtherLimit  int       `json:"max_completion_tokens,omitempty"`
	}{Model: r.Model, Messages: []message{{"user", content(r.Prompt)}}, Temperature: r.Temperature, Limit: r.MaxTokens}
	if r.OtherLimit {
		asked.Limit, asked.OtherLimit = 0, r.MaxTokens
	}
	body, err := json.Marshal(asked)
	if err == nil {
		body, err = e.do(ctx, http.MethodPost, "chat/completions", body)
	}
	if err != nil {
		return Reply{}, err
	}
	var answered struct {
		Model   string
		Usage   Usage
		Choices []struct {
			Message message
			Finish  string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(body, &answered) != nil || len(answered.Choices) == 0 {
		return Reply{}, fault.BadReply.New("the reply is no chat completion")
	}
	first, hide := answered.Choices[0], e.Secret.Hide
	return Reply{Model: hide(answered.Model), Text: hide(string(first.Message.Content)), Finish: hide(first.Finish), Usage: answered.Usage}, nil
}

// Models lists the names that the endpoint offers.
func (e Endpoint) Models(ctx context.Context) (names []string, err error) {
	body, err := e.do(ctx, http.MethodGet, "models", nil)
	if err != nil {
		return nil, err
	}
	var listed struct{ Data []struct{ ID string } }
	if json.Unmarshal(body, &listed) != nil {
		return nil, fault.BadReply.New("the reply is no list of models")
	}
	for _, model := range listed.Data {
		names = append(names, e.Secret.Hide(model.ID))
	}
	return names, nil
}
