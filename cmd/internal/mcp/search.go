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
	var listed []postoffice.Item
	for i, hit := range found.Items {
		next := s.header(hit.Item) + " " + inert.Line(strconv.Quote(hit.Excerpt)) + "\n"
		if i > 0 && wireSize(lines+next) > smallPage-500 {
			found.More, found.Cursor = true, postoffice.CursorAt(found.Items[i-1].ID)
			break
		}
		lines += next
		listed = append(listed, hit.Item)
	}
	text := fmt.Sprintf("None of %d messages has all those words.\n", found.Searched)
	if lines != "" {
		text = s.newFrame().around("mail, newest first", lines)
	}
	text += keptForAskers(listed) + leftOut(found)
	return text + only(found.More, "There is more: repeat the call with cursor "+found.Cursor), nil
}

// keptForAskers is for a search or a thread, which list the answers to any of the seat's conversations.
func keptForAskers(items []postoffice.Item) string {
	var ids line
	for _, item := range items {
		ids = append(ids, only(item.ForAsker, item.ID.Short()))
	}
	const form = "Kept for the conversation that asked, so leave it unread unless this one did: %s\n"
	return only(ids.String() != "", fmt.Sprintf(form, ids))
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
