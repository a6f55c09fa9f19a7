package tokens

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// trial is one delivery of the corpus, under new ids, and the ways of reading it.
type trial struct {
	triage, learning, everything string // transcripts
	prose, wholeHashes           string
	floor, bare                  string
	overhead                     string // the calls, and what their results hold beside mail and its senders
	needless, needlessBare       string // the false opens as shown, and as an id and a claim
	words, frames                string // of the same summaries

	ignored, shallow, falseOpens float64
}

func triageCosts(ctx context.Context, p post, c corpus, rounds int) (costs []cost, mistakes []measure.Row, err error) {
	trials := make([]trial, rounds)
	for round := range trials {
		for i, box := range c.mailboxes {
			if err := trials[round].read(ctx, p, fmt.Sprintf("reader-%d-%d", round, i), box, c.dictionary); err != nil {
				return nil, nil, err
			}
		}
	}
	triaged, plain := each(trials, func(t trial) string { return t.triage }), each(trials, func(t trial) string { return t.prose })
	costs = []cost{
		{"Triage of the corpus", "all of it as prose", measure.Target{AtMost: 0.35}, triaged, plain},
		{"Its floor: only what the truth says to read", "all of it as prose", measure.Target{}, each(trials, func(t trial) string { return t.floor }), plain},
		{"That floor as bare values, which no model could read", "all of it as prose", measure.Target{}, each(trials, func(t trial) string { return t.bare }), plain},
		{"Those bare values with the call, its fence and the false opens", "all of it as prose", measure.Target{}, each(trials, func(t trial) string { return t.overhead + t.bare + t.needlessBare }), plain},
		{"The false opens' part of triage", "all of it as prose", measure.Target{}, each(trials, func(t trial) string { return t.needless }), plain},
		{"Triage with the tool's definition and the atoms", "all of it as prose", measure.Target{}, each(trials, func(t trial) string { return t.learning + t.triage }), plain},
		{"Triage against whole hashes", "prose with every digit", measure.Target{}, triaged, each(trials, func(t trial) string { return t.wholeHashes })},
		{"Triage against opening everything", "`scan`, then `open` for each", measure.Target{}, triaged, each(trials, func(t trial) string { return t.everything })},
		{"Summaries in words", "their frames, with no legend", measure.Target{}, each(trials, func(t trial) string { return t.words }), each(trials, func(t trial) string { return t.frames })},
	}
	counted := func(work string, mustBeNone bool, of func(trial) float64) measure.Row {
		row := measure.Alone(work, measure.Series{Name: "Saipost", Unit: "messages", Values: each(trials, of)}, measure.Target{})
		row.Missed = mustBeNone && row.Result.High > 0
		return row
	}
	return costs, []measure.Row{
		counted("Relevant and ignored (there must be none)", true, func(t trial) float64 { return t.ignored }),
		counted("To be read whole, but only summed up", false, func(t trial) float64 { return t.shallow }),
		counted("False opens: shown, but not relevant", false, func(t trial) float64 { return t.falseOpens }),
	}, nil
}

func each[T any](trials []trial, of func(trial) T) (values []T) {
	for _, t := range trials {
		values = append(values, of(t))
	}
	return values
}

// read sends a mailbox to two new seats. One sifts it, and the other opens everything.
func (t *trial) read(ctx context.Context, p post, seat string, box inbox, dictionary string) (err error) {
	messages, diligent := slices.Clone(box.messages), seat+"-all"
	for i, m := range messages {
		letter := client.Letter{Payload: m.record.Bytes()}
		if _, err := p.send(ctx, m.sender(), diligent, letter); err != nil {
			return err
		}
		if messages[i].id, err = p.send(ctx, m.sender(), seat, letter); err != nil {
			return err
		}
	}
	frames, err := framesOf(ctx, p, seat, dictionary, len(messages))
	if err != nil {
		return err
	}
	lines, err := t.sift(ctx, p, seat, box, dictionary)
	if err != nil {
		return err
	}
	for _, m := range messages {
		t.judge(m, lines, frames[m.id])
	}
	return t.openEverything(ctx, p, diligent, len(messages))
}

func (t *trial) sift(ctx context.Context, p post, seat string, box inbox, dictionary string) (lines []string, err error) {
	h, err := p.connect(ctx, seat, "--dictionary", dictionary)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	tools, err := h.definitions(ctx)
	if err == nil {
		_, err = h.call(ctx, "triage", arguments{"atoms": "?"})
	}
	if err != nil {
		return nil, err
	}
	t.learning = tools["triage"] + h.spent()
	var watched []string
	for _, id := range box.interest.Watched {
		if hash, whole := envelope.ParseHash(id); whole {
			id = hash.Short() // as a model was shown it
		}
		watched = append(watched, id)
	}
	lines, err = h.pages(ctx, "triage", arguments{
		"atoms": strings.Join(box.interest.Atoms, ","), "subjects": strings.Join(box.interest.Subjects, ","), "watch": strings.Join(watched, ","),
	})
	transcript := h.spent()
	t.triage, t.overhead = t.triage+transcript, t.overhead+mailLine.ReplaceAllString(transcript, "")
	return lines, err
}

// mailLine matches a message in a result of triage, or the heading that names its sender.
var mailLine = regexp.MustCompile(`(?m)^([0-9a-f]{12} .*|.*, from .*:)\n`)

// judge goes by what the model was shown, and takes no verdict on trust.
func (t *trial) judge(m message, lines []string, frame string) {
	t.prose += prose(m.id, m.sender(), m.record, envelope.Hash.Short)
	t.wholeHashes += prose(m.id, m.sender(), m.record, envelope.Hash.Hex)
	t.floor, t.bare = t.floor+m.unavoidable(), t.bare+m.bare()
	var shown string
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, m.id.Short()+" ") }); i >= 0 {
		shown = strings.TrimPrefix(lines[i], m.id.Short()+" ")
	}
	whole := strings.Contains(shown, m.record.ID().Short())
	switch {
	case shown == "" && m.relevant():
		t.ignored++
	case shown != "" && !m.relevant():
		t.falseOpens++
		t.needless, t.needlessBare = t.needless+m.id.Short()+" "+shown+"\n", t.needlessBare+m.summary()
	case m.truth == postoffice.OpenR3 && !whole:
		t.shallow++
	}
	if shown != "" && !whole && !strings.Contains(frame, "|?|") { // a frame with ? lacks what the words say
		t.words, t.frames = t.words+shown+"\n", t.frames+frame+"\n"
	}
}

func framesOf(ctx context.Context, p post, seat, dictionary string, messages int) (map[envelope.Hash]string, error) {
	out, err := p.run(ctx, "scan", "--as", seat, "--json", "--dictionary", dictionary, "--limit", fmt.Sprint(messages))
	if err != nil {
		return nil, err
	}
	var found client.Triaged
	err = json.Unmarshal(out, &found)
	frames := map[envelope.Hash]string{}
	for _, item := range found.Items {
		frames[item.ID] = item.Frame
	}
	return frames, err
}

func (t *trial) openEverything(ctx context.Context, p post, seat string, messages int) (err error) {
	h, err := p.connect(ctx, seat)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	lines, err := h.pages(ctx, "scan", arguments{"limit": fmt.Sprint(messages)})
	if err != nil {
		return err
	}
	for _, line := range lines {
		if id, _, isHeader := strings.Cut(line, " from "); isHeader {
			if _, err := h.call(ctx, "open", arguments{"id": id}); err != nil {
				return err
			}
			messages--
		}
	}
	if t.everything += h.spent(); messages != 0 {
		return fmt.Errorf("scan did not list %d messages", messages)
	}
	return nil
}
