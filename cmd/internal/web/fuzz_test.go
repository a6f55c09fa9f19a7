package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

// The input is a page and its query. ID in that stands for a message's id, and ENTRY for an entry's.
func FuzzAddresses(f *testing.F) {
	r := newRig(f, "alice", "bob")
	mail := r.send(r.as("alice"), "bob", "ci")
	change := sure(r.as("bob").Ledger("").Documents().Write(f.Context(), client.Edit{Name: "A.md", Patch: document.Patch{Op: document.Full, Content: "# A\n"}}))
	spelled := strings.NewReplacer("ID", mail, "ENTRY", change.Entry.Short())
	r.startDaemon()
	pages := []string{"", "seats", "mail", "thread", "tombstones", "quarantine", "ledger", "entry", "decisions", "documents", "document", "change", "log"}
	for i := range pages {
		f.Add(uint8(i), "id=ID&from=alice&to=bob&kind=warning&topic=ci&state=all&since=3d&cursor=&skip=1")
		f.Add(uint8(i), "id=ENTRY&space=main&q=%22><xss>&name=A.md&revision=1&epoch=0&before=9&from=1")
	}
	f.Fuzz(func(t *testing.T, page uint8, query string) {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/"+pages[int(page)%len(pages)], nil)
		request.URL.RawQuery = spelled.Replace(query)
		w := httptest.NewRecorder()
		r.handler.ServeHTTP(w, request)
		if body := w.Body.String(); w.Code >= http.StatusInternalServerError || strings.Contains(body, "<xss") || !strings.HasSuffix(strings.TrimSpace(body), "</html>") {
			t.Fatalf("status %d:\n%s", w.Code, body)
		}
	})
}
