package client_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func opensNext(t *testing.T, c *client.Client) bool {
	return must(c.OpenNext(t.Context(), func(client.Opened) error { return nil }, nil))
}

func TestAMessageIsHeldForAsLongAsItsUseTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := newOffice(t)
		send(t, options, "work")
		slow, other := connect(t, options, "bob"), connect(t, options, "bob")
		failed := errors.New("failed")
		_, err := slow.OpenNext(t.Context(), func(client.Opened) error {
			time.Sleep(5 * op.HoldSpan)
			testrig.Equal(t, "another reader gets it meanwhile", opensNext(t, other), false)
			return failed
		}, nil)
		testrig.Equal(t, "the use's error", errors.Is(err, failed), true)
		testrig.Equal(t, "another reader gets it at once after that", opensNext(t, other), true)
	})
}

func TestAReaderThatCannotRenewKeepsItsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := newOffice(t)
		send(t, options, "first")
		send(t, options, "second")
		stalled, other := connect(t, options, "bob"), connect(t, options, "bob")
		renewing, stall := context.WithCancel(t.Context())
		defer stall()
		_, err := stalled.OpenNext(renewing, func(client.Opened) error {
			stall()
			time.Sleep(5 * op.HoldSpan)
			testrig.Equal(t, "another reader gets the second", opensNext(t, other), true)
			testrig.Equal(t, "and the first too", opensNext(t, other), false)
			return renewing.Err()
		}, nil)
		testrig.Equal(t, "the use's error", errors.Is(err, context.Canceled), true)
		testrig.Equal(t, "it gets the first after that", opensNext(t, other), true)
	})
}

func TestAnAnswerIsKeptForAnHourFromWhenItComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := newOffice(t)
		asker, other, bob := connect(t, options, "alice"), connect(t, options, "alice"), connect(t, options, "bob")
		alive, die := context.WithCancel(t.Context())
		question := client.Letter{To: []string{"bob"}, Payload: []byte("?")}
		asking := must(asker.Ask(alive, postoffice.Conversation{}, question))
		die()
		time.Sleep(3 * postoffice.AnswerKept)
		reply := client.Letter{ReplyTo: asking.Deliveries[0].ID.Hex(), Payload: []byte("!")}
		answer := must(bob.Send(t.Context(), reply))[0].ID
		must(bob.Send(t.Context(), reply))
		testrig.Equal(t, "the second reply, which no ask returns, is handed out", opensNext(t, other), true)

		time.Sleep(postoffice.AnswerKept - time.Minute)
		testrig.Equal(t, "the answer is handed out", opensNext(t, other), false)
		page := must(other.Wait(t.Context(), postoffice.Query{}, 0))
		testrig.Equal(t, "listed within the hour", len(page.Items), 0)

		page = must(other.Wait(t.Context(), postoffice.Query{Cursor: page.Cursor}, 2*time.Minute))
		testrig.Equal(t, "listed past the cursor after it", len(page.Items) == 1 && page.Items[0].ID == answer, true)
		testrig.Equal(t, "and handed out", opensNext(t, other), true)
	})
}

func TestAnAnswerIsHeldUntilItsAskerIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := newOffice(t)
		asker, other, bob := connect(t, options, "alice"), connect(t, options, "alice"), connect(t, options, "bob")
		alive, die := context.WithCancel(t.Context())
		defer die()
		in := postoffice.Conversation{Session: "one"}
		asking := must(asker.Ask(alive, in, client.Letter{To: []string{"bob"}, Payload: []byte("?")}))
		for range 3 {
			must(bob.Send(t.Context(), client.Letter{ReplyTo: asking.Deliveries[0].ID.Hex(), Payload: []byte("!")}))
		}
		page := must(other.Wait(t.Context(), postoffice.Query{Limit: 2}, 5*op.HoldSpan))
		testrig.Equal(t, "listed while it lives", len(page.Items), 0)

		die()
		must(other.Release(t.Context(), postoffice.Releasing{Conversation: in, Ended: true}))
		for _, want := range []int{2, 1, 0} {
			page = must(other.Wait(t.Context(), postoffice.Query{Limit: 2, Cursor: page.Cursor}, op.HoldSpan+time.Second))
			testrig.Equal(t, "listed past the cursor", len(page.Items), want)
		}
	})
}
