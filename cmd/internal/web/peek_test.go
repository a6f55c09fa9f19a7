package web

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func TestLookingAtASeatsMailIsNotItsScan(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.send(r.as("alice"), "bob", "ci")
	scanned := func() bool {
		return !sure(r.as("bob").Status(t.Context())).Seats[0].LastScan.IsZero()
	}
	room := r.readingAs("bob")
	room.crawl()
	room.page(200, "arrival")
	testrig.Equal(t, "scanned after a visit", scanned(), false)

	sure(r.as("bob").Scan(t.Context(), postoffice.Query{}))
	testrig.Equal(t, "scanned after a scan", scanned(), true)
}
