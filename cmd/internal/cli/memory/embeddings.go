package memory

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/spf13/cobra"
)

func (a *app) embeddingsGroup() *cobra.Command {
	return front.Group("embeddings", "Let recall search by meaning too, with a model that you name",
		a.embeddingsUse(), a.embeddingsFill(), a.embeddingsOff())
}

func describeLacking(p *front.Page, c client.Coverage) {
	if c.Lacking == 0 {
		p.Linef("Nothing in the space %s lacks a vector.", c.Space)
		return
	}
	count := front.Count(c.Lacking, "item lacks", "items lack")
	p.Linef("%s a vector: saipost embeddings fill --space %s", count, c.Space)
}

func (a *app) embeddingsUse() *cobra.Command {
	cmd := front.Command("use URL --model NAME", "Name an OpenAI-compatible embeddings endpoint, such as Ollama's")
	cmd.Long = `Try an OpenAI-compatible embeddings endpoint, and name it for every command, MCP server and
Go program that uses this home. It is then sent each query, and the text of each new claim,
decision and memory. An API key comes from --key-file, or else from SAIPOST_EMBEDDINGS_KEY.`
	cmd.Example = "  saipost embeddings use http://localhost:11434 --model nomic-embed-text"
	var e client.Embeddings
	flags := cmd.Flags()
	flags.StringVar(&e.Model, "model", "", "the model's `name` at the endpoint")
	flags.StringVar(&e.KeyFile, "key-file", "", "a `file` that holds the API key")
	flags.BoolVar(&e.AllowHTTP, "allow-http", false, "send texts and the key unencrypted to another machine")
	front.Flag(a.App, cmd, &e.Timeout, "timeout", "go on by words alone after this `span` (default 5s)", when.Span)
	_ = cmd.MarkFlagRequired("model") // declared above
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		e.URL = args[0]
		model, err := front.Working(ctx, a.App, "Trying the endpoint", func(ctx context.Context) (recall.Model, error) {
			return c.UseEmbeddings(ctx, e)
		})
		return front.Answer(a.App, model, err, func(p *front.Page) {
			p.Linef("Recall also searches by meaning, with %s (%d dimensions).", model.Name, model.Dimensions)
			p.Line("To embed what the ledger has already: saipost embeddings fill")
		})
	})
}

func (a *app) embeddingsFill() *cobra.Command {
	cmd := front.Command("fill", "Embed the claims, decisions and memories that lack a vector")
	cmd.Long = `Embed a space's claims, decisions and memories that lack a vector of the model in use, whoever
wrote them. None of them changes. Each batch is stored as it is done, so a run that stops can
be run again. The vectors are signed by the seat, or without one by the operator.`
	cmd.Example = "  saipost embeddings fill\n  saipost embeddings fill --as alice --space research --limit 1000"
	limit := cmd.Flags().Uint32("limit", 0, "stop after this many `items`")
	again := cmd.Flags().Bool("again", false, "also replace your own vectors, or as an approver or the operator any")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		filled, err := front.Working(ctx, a.App, "Embedding", func(ctx context.Context) (client.Filled, error) {
			return l.Fill(ctx, client.Filling{Limit: int(*limit), Again: *again})
		})
		if filled.Space == "" {
			return err
		}
		result := struct {
			client.Filled
			front.Failure
		}{Filled: filled}
		if err != nil {
			result.Error = refusal.From(err)
		}
		shown := front.Show(a.App, result, func(p *front.Page) {
			p.Linef("Embedded %s with %s.", front.Count(filled.Embedded, "item", "items"), filled.Model.Name)
			describeLacking(p, filled.Coverage)
		})
		return cmp.Or(shown, result.Err())
	})
}

func (a *app) embeddingsOff() *cobra.Command {
	cmd := front.Command("off", "Stop calling the endpoint; the vectors stay")
	cmd.Example = "  saipost embeddings off"
	return a.Calls(cmd, func(_ context.Context, c *client.Client, _ []string) error {
		return front.Answer(a.App, struct{}{}, c.StopEmbeddings(), func(p *front.Page) {
			p.Line("Recall searches by words alone.")
		})
	})
}
