package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// searchedPerCall keeps a search of a large mailbox inside the time of one call.
const searchedPerCall = 20_000

// search is scan for words. An excerpt is quoted on its header's line, so that it cannot pass for another.
func (s *server) search(ctx context.Context, words string, q postoffice.Query) (string, error) {
	q.Budget = searchedPerCall
	found, err := s.client.Search(ctx, words, q)
	if err != nil {
		return "", err
	}
	var lines string
	for i, hit := range found.Items {
		next := s.header(hit.Item) + " " + inert.Line(strconv.Quote(hit.Excerpt)) + "\n"
		if i > 0 && wireSize(lines+next) > smallPage-500 {
			found.More, found.Cursor = true, postoffice.CursorAt(found.Items[i-1].ID)
			break
		}
		lines += next
	}
	text := fmt.Sprintf("None of %d messages has all those words.\n", found.Searched)
	if lines != "" {
		text = s.newFrame().around("mail, newest first", lines)
	}
	return text + leftOut(found) + only(found.More, "There is more: repeat the call with cursor "+found.Cursor), nil
}

func leftOut(found client.Found) string {
	return only(found.Unreadable > 0, fmt.Sprintf("Left out, as they cannot be opened: %d.\n", found.Unreadable))
}

// shelved words a page of sent mail, or of open questions. Mail that has no state in its line is unread.
func (s *server) shelved(q postoffice.Query, page postoffice.Page) string {
	none := "No such mail was sent by " + s.seat + "."
	if q.Owed {
		none = "No such question lacks an answer."
	}
	return cmp.Or(s.listed(page), none)
}
