package web

import (
	"context"
	"html"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
)

// rig is an office, and a reader who is inside the door already.
type rig struct {
	testing.TB
	options client.Options
	room    *room
	handler http.Handler
}

func newRig(t testing.TB, seats ...string) *rig {
	r := (&rig{TB: t, options: client.Options{Home: t.TempDir(), State: t.TempDir()}}).readingAs("")
	sure(r.room.Client.Init(t.Context()))
	for _, seat := range seats {
		_, _, err := r.room.Client.AddSeat(t.Context(), seat, "", "")
		testrig.Must(t, err)
	}
	return r
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r rig) as(seat string) *client.Client {
	r.options.Seat = seat
	c := sure(client.New(r.options))
	r.Cleanup(c.Close)
	return c
}

func (r rig) readingAs(seat string) *rig {
	r.room = newRoom(r.Context(), Options{Client: r.as(seat), Seat: seat})
	r.handler = r.room.handler()
	r.Cleanup(r.room.verifier.running.Wait)
	return &r
}

func (r rig) startDaemon() (url string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan net.Addr, 1), make(chan struct{})
	go func() {
		defer close(ended)
		defer close(ready)
		if err := server.Run(ctx, server.Options{Home: r.options.Home, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler), Ready: func(tcp net.Addr) { ready <- tcp }}); err != nil {
			r.Error(err)
		}
	}()
	stop = func() { cancel(); <-ended }
	r.Cleanup(stop)
	return "http://" + (<-ready).String(), stop
}

func (r rig) send(from *client.Client, to, topic string) string {
	return sure(from.Send(r.Context(), client.Letter{To: []string{to}, Topic: topic, Payload: []byte("sealed-words")}))[0].ID.Short()
}

// page demands a status, and each of some texts.
func (r rig) page(status int, address string, want ...string) string {
	r.Helper()
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, httptest.NewRequestWithContext(r.Context(), http.MethodGet, "/"+strings.TrimPrefix(address, "./"), nil))
	body := strings.NewReplacer("<kbd>", "", "</kbd>", "").Replace(w.Body.String())
	if w.Code != status {
		r.Fatalf("%s: status %d, want %d\n%s", address, w.Code, status, body)
	}
	for _, text := range want {
		if !strings.Contains(html.UnescapeString(body), text) {
			r.Fatalf("%s lacks %q\n%s", address, text, body)
		}
	}
	return body
}

// all returns the first group of each match.
func all(pattern, body string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// crawl returns every page that links lead to from the first, and demands that each works.
func (r rig) crawl() string {
	var pages strings.Builder
	seen := map[string]bool{"./": true, "?": true, "#main": true}
	for queue := []string{"./"}; len(queue) > 0; queue = queue[1:] {
		body := r.page(http.StatusOK, queue[0])
		pages.WriteString(body)
		for _, link := range all(`<a [^>]*href="([^"]*)"`, body) {
			if !seen[link] {
				seen[link], queue = true, append(queue, link)
			}
		}
	}
	return pages.String()
}
