package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

// TestWhoMaySeeWhat asks for each page as the operator, as a seat that it is not for, with a revoked key, and from outside the door.
func TestWhoMaySeeWhat(t *testing.T) {
	r, ctx := newRig(t, "planner", "builder", "tester"), t.Context()
	planner := r.as("planner")
	r.send(planner, "builder", "for-builder")
	mail := r.send(planner, "tester", "for-tester")
	sure(r.room.Client.Place(ctx, "planner", roster.Placing{Admit: "research"}))
	sure(planner.Ledger("research").Remember(ctx, client.Memory{Text: "private-words"}))
	change := sure(planner.Ledger("research").Documents().Write(ctx, client.Edit{Name: "private-name.md", Patch: document.Patch{Op: document.Full, Content: "private-words"}})).Entry.Hex()
	table := []struct {
		address  string
		shows    string // to the operator
		stranger int
	}{
		{"", "for-tester", 200},
		{"?to=tester", "for-tester", 200},
		{"seats", "tester", 200},
		{"mail?id=" + mail, "for-tester", 404},
		{"thread?id=" + mail, mail, 404},
		{"tombstones", "", 200},
		{"quarantine", "", 403},
		{"ledger?space=research", "private-words", 403},
		{"entry?space=research&id=" + change, change[:12], 403},
		{"decisions?space=research", "", 403},
		{"documents?space=research", "private-name", 403},
		{"document?space=research&name=private-name.md", "private-words", 403},
		{"change?space=research&id=" + change, "private-words", 403},
		{"log?space=research", change[:12], 403},
	}

	stranger, door, rows := r.readingAs("builder"), newDoor(r.handler, nil), map[string]bool{}
	for _, row := range table {
		page, _, _ := strings.Cut(row.address, "?")
		rows[page] = true
		r.page(http.StatusOK, row.address, row.shows)
		lacks(t, stranger.page(row.stranger, row.address), "for-tester", "private-words")
		outside := knock(t, door, "GET", "localhost:1", door.path+row.address, &http.Cookie{Name: cookieName, Value: newDoor(nil, nil).session})
		testrig.Equal(t, row.address+" with another room's cookie", outside.Body.String(), shutOut+"\n")
	}
	stranger.page(http.StatusOK, "", "for-builder")
	lacks(t, stranger.crawl()+stranger.page(http.StatusOK, "?to=tester"), "for-tester", mail, "private-", "research", "quarantine")

	sure(r.room.Client.Revoke(ctx, "builder"))
	for _, row := range table {
		w := httptest.NewRecorder()
		stranger.handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/"+row.address, nil))
		testrig.Equal(t, row.address+" is refused to a revoked key", strings.Contains(w.Body.String(), string(refusal.KeyRevoked)), true)
		lacks(t, w.Body.String(), "for-builder")
	}

	pages := all(`mux\.Handle\("/(\w+)"`, string(testrig.Read(t, "room.go")))
	testrig.Equal(t, "pages found", len(pages) > 0, true)
	for _, page := range pages {
		testrig.Equal(t, page+" has a row", rows[page], true)
	}
}
