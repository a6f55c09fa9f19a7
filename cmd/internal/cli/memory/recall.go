package memory

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func (a *app) vectorFlag(cmd *cobra.Command, vector *[]float32, usage string) {
	front.Flag(a.App, cmd, vector, "vector", "a JSON array of numbers, or a `file` with one: "+usage, a.vector)
}

func (a *app) vector(typed string) (vector []float32, err error) {
	data := []byte(strings.TrimSpace(typed))
	if len(data) > 0 && data[0] != '[' {
		data, err = a.ReadText(typed, 1<<20, refusal.BadQuery)
	}
	if err == nil && typed != "" && (json.Unmarshal(data, &vector) != nil || len(vector) == 0 || bytes.Contains(data, []byte("null"))) {
		err = refusal.BadQuery.New("the vector is not a JSON array of numbers").WithHint("Give one such as [0.12, -0.5, 0.3].")
	}
	return vector, err
}

func describeItem(p *front.Page, item recall.Item) {
	p.Line(sainote.Qualifications(item))
	if item.Text != "" {
		p.Block([]byte(item.Text))
	}
	if len(item.Alternatives) > 0 {
		p.Linef("It dropped: %q", item.Alternatives)
	}
}

// overrideFlag returns what records an override for a query, if one was asked for.
func overrideFlag(cmd *cobra.Command) func(context.Context, client.Ledger, *recall.Query) error {
	reason := cmd.Flags().String("override", "", "as an approver, also read what is denied, and record this `reason` in the ledger")
	return func(ctx context.Context, l client.Ledger, q *recall.Query) (err error) {
		_, err = q.Settled()
		if err == nil && cmd.Flags().Changed("override") {
			q.Override, err = l.Override(ctx, *reason)
		}
		return err
	}
}

// queryFlags declares a query.
func (a *app) queryFlags(cmd *cobra.Command, q *recall.Query) {
	flags := cmd.Flags()
	flags.StringVar(&q.ID, "id", "", "only the item with this `id`, which may be one that it was imported with")
	flags.IntVar(&q.Limit, "limit", 10, "the most `hits`")
	flags.IntVar(&q.Offset, "offset", 0, "skip this many `hits`")
	flags.IntVar(&q.Budget, "budget", 2000, "the most `candidates` to judge, best first")
	flags.Int64Var(&q.Before, "before", 0, "only what is before this `position` in the log")
	flags.StringVar((*string)(&q.Kind), "kind", "", "only this `kind`: claim, decision, foreclosure or memory")
	flags.StringVar(&q.Class, "class", "", "only this `class`: episodic, semantic, or a claim's kind")
	flags.StringVar(&q.Author, "author", "", "only by this `seat`")
	flags.StringVar((*string)(&q.Evidence), "evidence", "", "only with evidence in at least this `state`: cited, available or checked")
	flags.StringVar((*string)(&q.Denial), "denied", "", "list instead what is denied for this `reason`, such as held, without its text")
	flags.Float64Var(&q.MinReinforcement, "min-reinforcement", 0, "only with at least this `weight` of reinforcement")
	flags.BoolVar(&q.Hop, "hop", false, "also what is one link from a hit, while the limit has room")
	flags.BoolVar(&q.HopConflicts, "hop-conflicts", false, "the same, and along conflicts too")
	flags.StringVar((*string)(&q.Attested), "attested", "", "deny what no seat attests at this `level` or above: low, medium or high")
	flags.StringSliceVar(&q.Attesters, "attested-by", nil, "deny what none of these `seats` attests")
	front.Flag(a.App, cmd, &q.Since, "since", "only what was written at or after this `time`, or span ago", front.Past)
	front.Flag(a.App, cmd, &q.MaxAgeSeconds, "max-age", "deny as decayed what was neither written nor recalled within this `span`", func(typed string) (int64, error) {
		span, err := when.Span(typed)
		return max(1, int64(span/time.Second)), err
	})
	contested, maxConflict := flags.Bool("contested", false, "only what is contradicted; with =false only what is not"), flags.Float64("max-conflict", 0, "only with at most this `weight` of conflict")
	uncertainty, threshold := flags.Float64("uncertainty", 0, "how unsure the caller is, as a `number` from 0 to 1"), flags.Float64("uncertainty-threshold", 0, "serve nothing to a caller whose uncertainty is below this `number`")
	flags.BoolVar(&q.WordsOnly, "words-only", false, "do not ask the embeddings endpoint")
	a.vectorFlag(cmd, &q.Vector, "rank by cosine instead of by words")
	a.Before(cmd, func() error {
		q.Contested, q.MaxConflict = given(cmd, "contested", contested), given(cmd, "max-conflict", maxConflict)
		q.Uncertainty, q.Threshold, q.Attesters = given(cmd, "uncertainty", uncertainty), given(cmd, "uncertainty-threshold", threshold), front.Names(q.Attesters)
		return nil
	})
}

func (a *app) recall() *cobra.Command {
	cmd := front.Command("recall [QUERY]", "Search claims, decisions and memories")
	cmd.Long = `Search a space's claims, decisions and memories, and never mail. With no QUERY it lists the newest.
Each hit says who wrote it, what evidence it has, and what contradicts it. What is held,
expired, forgotten, superseded or otherwise denied is only counted, among the best matches.
Nothing is written unless you ask.`
	cmd.Example = "  saipost recall retry_queue\n  saipost recall --as bob \"flaky tests\" --evidence checked --hop --record\n  saipost recall --denied held"
	cmd.Args = cobra.ArbitraryArgs
	var q recall.Query
	a.queryFlags(cmd, &q)
	override := overrideFlag(cmd)
	record := cmd.Flags().Bool("record", false, "record that the seat recalled the hits, which renews their freshness")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		q.Text = strings.Join(args, " ")
		if q.Text != "" && q.ID != "" {
			return refusal.Usage.New("give either a QUERY or --id")
		}
		err := override(ctx, l, &q)
		if q.Text != "" && q.Vector != nil {
			a.Remark("with --vector the words of the query are not used")
		}
		var result recall.Result
		if err == nil {
			result, err = l.Recall(ctx, q)
		}
		if err == nil && q.Vector != nil && result.Considered == 0 && result.Gate == "" {
			a.Remark(fmt.Sprintf("only memories with a vector of %d numbers were compared", len(q.Vector)))
		}
		if err == nil && *record {
			err = l.Recalled(ctx, result.Items)
		}
		return front.Answer(a.App, result, err, func(p *front.Page) {
			for _, item := range result.Items {
				describeItem(p, item)
			}
			if len(result.Items) == 0 {
				p.Linef("Nothing was recalled from the space %s of %s.", result.Space, l.Office())
			}
			p.Lines(strings.Join(sainote.Unserved(result), "\n"))
			if result.Next > 0 && q.Offset == 0 {
				p.Linef("There is more: add --before %d", result.Next)
			} else if result.More {
				p.Linef("There is more: add --offset %d", q.Offset+len(result.Items))
			}
		})
	})
}

func (a *app) memoryShow() *cobra.Command {
	cmd := front.Command("show ID", "Show a memory, a claim or a decision as recall would")
	cmd.Example = "  saipost memory show 5b1e07a2c9d3"
	override := overrideFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		read := l.RecallOne
		if cmd.Flags().Changed("override") { // the recall follows the override
			read = l.Item
		}
		item, err := read(ctx, args[0])
		q := recall.Query{ID: args[0]}
		if err == nil {
			err = override(ctx, l, &q)
		}
		if err == nil && q.Override != (envelope.Hash{}) {
			var result recall.Result
			result, err = l.Recall(ctx, q)
			if len(result.Items) == 1 {
				item = result.Items[0]
			}
		}
		if err != nil {
			return err
		}
		result := struct {
			recall.Item
			Ripeness float64 `json:"ripeness"`
			front.Failure
		}{Item: item, Ripeness: item.Ripeness(time.Now())}
		if item.Denial != "" && item.Text == "" {
			result.Error = refusal.From(item.Err())
		}
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) { describeItem(p, item) }), result.Failure.Err())
	})
}
