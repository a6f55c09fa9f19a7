package hook

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/sainote"
)

// counted is the most new messages that one notice looks at.
const counted = 500

// tell writes a notice if there is one, and only then moves the cursor.
func (h Hook) tell(ctx context.Context, told string, write func(notice string) error) (cursor string, err error) {
	notice, cursor, err := h.notice(ctx, told)
	if err == nil && notice != "" {
		err = write(notice)
	}
	if err != nil {
		return told, err
	}
	return cursor, nil
}

// notice describes the unread mail past a cursor, and returns the cursor that covers it. It is empty if nothing deserves one.
func (h Hook) notice(ctx context.Context, told string) (text, cursor string, err error) {
	var n sainote.Notice
	page, started := postoffice.Page{Cursor: told, More: true}, time.Now()
	for page.More && len(n.New) < counted && time.Since(started) < patience/2 {
		if page, err = h.Client.Scan(ctx, postoffice.Query{Cursor: page.Cursor, Limit: counted}); errors.Is(err, refusal.BadCursor) {
			page = postoffice.Page{More: true} // the office was restored
		} else if err != nil {
			return "", told, err
		}
		n.New = append(n.New, slices.DeleteFunc(page.Items, func(item postoffice.Item) bool { return item.Verdict == postoffice.Ignore })...)
	}
	if len(n.New) == 0 {
		return "", page.Cursor, nil
	}
	n.More = page.More
	if n.More { // one notice stands for the rest too
		if page, err = h.Client.Scan(ctx, postoffice.Query{Cursor: page.Cursor, Since: time.Now().AddDate(100, 0, 0)}); err != nil {
			return "", told, err
		}
	}
	status, err := h.Client.Status(ctx)
	if err != nil || len(status.Seats) != 1 {
		return "", told, err
	}
	settings, err := h.Client.Settings(ctx, h.Seat)
	n.Seat, n.Unread, n.Interests = settings.Seat, status.Seats[0].Unread, settings.Interests
	return n.Render(), page.Cursor, err
}
