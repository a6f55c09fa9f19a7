package client

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/words"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Found is a page of a search, newest first.
type Found struct {
	Items  []Hit  `json:"items"`
	Cursor string `json:"cursor"` // where to go on with older mail
	More   bool   `json:"more"`   // the limit or the budget ended the page early

	Searched int `json:"searched"`
	// Unreadable counts the messages that could not be opened, such as those sent by a release that could not reread.
	Unreadable int `json:"unreadable,omitempty"`
}

// Hit is a message that has the words.
type Hit struct {
	postoffice.Item
	Excerpt string `json:"excerpt"` // of the payload, which is data
}

// Search finds the live mail, received or sent, whose payload and topic have all of some words between them.
// Letter case does not matter, and a word may be a part of a longer one. Attached files are not searched.
//
// It decrypts in memory, marks nothing read and spends no open. The office never learns the words.
// q filters as in Scan, in all states by default. Its Budget bounds the messages searched, and zero means all.
func (c *Client) Search(ctx context.Context, text string, q postoffice.Query) (Found, error) {
	me, err := c.identity("search mail")
	if err != nil {
		return Found{}, err
	}
	wanted, err := words.Parse(text)
	if err != nil {
		return Found{}, err
	}
	limit := cmp.Or(q.Limit, postoffice.DefaultLimit)
	if limit < 1 || limit > postoffice.MaxRows || q.Budget < 0 {
		return Found{}, refusal.BadBudget.New("a limit is from 1 to %d, and a budget is not negative", postoffice.MaxRows)
	}
	search := searching{words: wanted, me: readerOf(me), seats: directory{}, limit: limit, budget: q.Budget}
	search.Items, search.Cursor = []Hit{}, q.Cursor
	q.Limit, q.Budget = postoffice.MaxRows, 0
	for more := true; more && !search.More; {
		err := c.use(ctx, func(s session) error {
			q.Cursor = search.Cursor
			batch, err := ask(ctx, s, op.FetchLive, q)
			if err != nil {
				return err
			}
			more = batch.More
			return search.read(ctx, s, batch)
		})
		if err != nil {
			return Found{}, err
		}
		c.link.LetGo() // with no daemon, others get their turn
	}
	return search.Found, nil
}

// searching is how far a search has come. Its Cursor is always past just what it has counted.
type searching struct {
	Found
	words         words.Query
	me            reader
	seats         directory
	limit, budget int
}

func (f *searching) read(ctx context.Context, s session, batch op.Containers) error {
	for _, fetched := range batch.Items {
		opened, err := s.read(ctx, f.seats, f.me, fetched.ID.Prefix(), fetched)
		if err != nil && !unreadable(err) {
			return err
		}
		hit, found := Hit{Item: fetched.Item}, false
		if err == nil {
			hit.Header, hit.Urgent = opened.Header().Unmarked()
			hit.KeyRevoked = hit.KeyRevoked || f.seats.revoked(opened.Header())
			hit.Excerpt, found = f.words.Find(hit.Topic, opened.Payload())
		}
		f.More = found && len(f.Items) == f.limit || f.budget > 0 && f.Searched+f.Unreadable == f.budget
		switch {
		case f.More:
			return nil
		case err != nil:
			f.Unreadable++
		default:
			f.Searched++
		}
		if found {
			f.Items = append(f.Items, hit)
		}
		f.Cursor = postoffice.CursorAt(fetched.ID)
	}
	f.Cursor = batch.Cursor
	return nil
}
