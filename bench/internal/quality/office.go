package quality

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	seat  = "reader"
	space = "main"
)

// office is a ledger in this process, as only then can its clock be set.
type office struct {
	*ledger.Ledger
	ledger.Office
	seatKey envelope.SigningKey
}

func newOffice(dir string) (*office, error) {
	o := &office{Ledger: ledger.In(disk.OS{}, dir, slog.New(slog.DiscardHandler))}
	o.Key, o.seatKey = envelope.NewSigningKey(envelope.NewSecret()), envelope.NewSigningKey(envelope.NewSecret())
	o.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	first, err := roster.Found(o.Key, o.Now)
	if err != nil {
		return nil, err
	}
	seats, err := roster.Verify([]roster.Statement{first})
	if err != nil {
		return nil, err
	}
	keys := envelope.PublicKeys{Verifying: []envelope.VerifyingKey{o.seatKey.Public()}}
	enrolled, _, err := seats.Enrol(roster.Seat{Name: seat, PublicKeys: keys}, o.Key, o.Now)
	if err != nil {
		return nil, err
	}
	o.Office.Statements = func(known int64) ([]roster.Statement, error) {
		return []roster.Statement{first, enrolled}[known:], nil
	}
	return o, o.Create()
}

// remember returns the name of the memory, which is that of an earlier one if it is a repeat.
func (o *office) remember(ctx context.Context, text string) (name string, err error) {
	d := promotion.Draft{Office: o.Key.Public().ID(), Space: space, Seat: seat, Key: o.seatKey}
	d.AllowSecret = "public test data"
	record := promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}
	d.Record(record, &promotion.Prose{Text: text}, "")
	submission, err := d.Submission()
	if err != nil {
		return "", err
	}
	screened, err := promotion.Screen(submission)
	if err != nil {
		return "", err
	}
	written, err := o.Commit(ctx, o.Office, screened)
	if err != nil {
		return "", err
	}
	return written[0].Entry.String(), nil
}

// byRecall remembers a group's items at even steps over a span of time, and then asks each question as it is typed.
// A hit stands for the last item with its text.
func byRecall(ctx context.Context, scratch string, g *group, span time.Duration) (rankings [][]string, err error) {
	dir, err := os.MkdirTemp(scratch, "quality-")
	if err != nil {
		return nil, err
	}
	o, err := newOffice(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, o.Close(), os.RemoveAll(dir)) }()
	ids := map[string]string{}
	for _, item := range g.items {
		o.Now = o.Now.Add(span / time.Duration(len(g.items)))
		name, err := o.remember(ctx, item.Text)
		if err != nil {
			return nil, err
		}
		ids[name] = item.ID
	}
	for _, question := range g.questions {
		result, err := o.Recall(space, seat, recall.Query{Text: question.Text, Limit: depth}, o.Now)
		if err != nil {
			return nil, err
		}
		var ranking []string
		for _, hit := range result.Items {
			ranking = append(ranking, ids[hit.ID])
		}
		rankings = append(rankings, ranking)
	}
	return rankings, nil
}
