package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

// scratchOffice makes an office with the seats alice and bob, as `saipost init alice bob` does.
func scratchOffice(ctx context.Context) (alice, bob *client.Client, remove func()) {
	dir := must(os.MkdirTemp("", "office"))
	as := func(seat string) *client.Client {
		return must(client.New(client.Options{Home: filepath.Join(dir, "home"), State: dir, Seat: seat}))
	}
	operator := as("")
	must(operator.Init(ctx))
	for _, seat := range []string{"alice", "bob"} {
		if _, _, err := operator.AddSeat(ctx, seat, "", ""); err != nil {
			panic(err)
		}
	}
	return as("alice"), as("bob"), func() { _ = os.RemoveAll(dir) }
}

// With a key, a program that crashed can send again without sending twice.
func ExampleClient_Send() {
	ctx := context.Background()
	alice, _, remove := scratchOffice(ctx)
	defer remove()

	letter := client.Letter{To: []string{"bob"}, Topic: "ci", Payload: []byte("The build is green"), Key: "build-4711"}
	for range 2 {
		for _, d := range must(alice.Send(ctx, letter)) {
			fmt.Println(d.To, d.Status, d.Err())
		}
	}

	var refused *postoffice.Error
	_, err := alice.Send(ctx, client.Letter{To: []string{"nobody"}})
	if errors.As(err, &refused) {
		fmt.Println(refused.Code)
	}
	// Output:
	// bob ACCEPTED <nil>
	// bob DUPLICATE <nil>
	// UNKNOWN_RECIPIENT_SEAT
}

// Wait gives headers only. The cursor of its page is where the next wait goes on.
func ExampleClient_Wait() {
	ctx := context.Background()
	alice, bob, remove := scratchOffice(ctx)
	defer remove()
	must(alice.Send(ctx, client.Letter{To: []string{"bob"}, Topic: "review", Payload: []byte("Please look at the retry")}))

	page := must(bob.Wait(ctx, postoffice.Query{Topic: "review"}, time.Minute))
	for _, item := range page.Items {
		fmt.Println(item.From, item.Topic)
	}
	page = must(bob.Wait(ctx, postoffice.Query{Cursor: page.Cursor}, 0))
	fmt.Println(len(page.Items), "more")
	// Output:
	// alice review
	// 0 more
}

// A message stays unread until the function has returned nil, so a crash before the reply loses nothing.
func ExampleClient_Open() {
	ctx := context.Background()
	alice, bob, remove := scratchOffice(ctx)
	defer remove()
	sent := must(alice.Send(ctx, client.Letter{To: []string{"bob"}, Payload: []byte("Ready to merge?")}))

	err := bob.Open(ctx, sent[0].ID.Hex(), func(mail client.Opened) error {
		fmt.Printf("%s: %s\n", mail.From, mail.Payload)
		replies, err := bob.Send(ctx, client.Letter{ReplyTo: mail.ID.Hex(), Payload: []byte("Yes"), Key: mail.ID.Hex()})
		if err != nil {
			return err
		}
		return replies[0].Err()
	})
	fmt.Println(err, len(must(alice.Scan(ctx, postoffice.Query{})).Items), "reply")
	// Output:
	// alice: Ready to merge?
	// <nil> 1 reply
}

// A message becomes memory only when its recipient has read it and promotes it.
func ExampleLedger_Promote() {
	ctx := context.Background()
	alice, bob, remove := scratchOffice(ctx)
	defer remove()
	log := promotion.ExhibitOf([]byte("FAIL: TestRetry"))
	fields := sailang.Fields{Claim: "The retry test fails on arm64", Evidence: []envelope.Hash{log.Digest()}}
	record := must(sailang.Build(fields.WithDefaults("alice", time.Now())))
	letter := client.Letter{To: []string{"bob"}, Payload: record.Bytes(), Evidence: []promotion.Exhibit{log}}
	id := must(alice.Send(ctx, letter))[0].ID.Hex()

	if err := bob.Open(ctx, id, func(client.Opened) error { return nil }); err != nil {
		panic(err)
	}
	promoted := must(bob.Ledger("").Promote(ctx, id, client.Assertion{Reason: "explains the flaky build"}, false))
	fmt.Println(promoted.Written, promoted.Sender, promoted.Claim)
	// Output: true alice The retry test fails on arm64
}

// What one seat remembers, every member of the space can recall.
func ExampleLedger_Recall() {
	ctx := context.Background()
	alice, bob, remove := scratchOffice(ctx)
	defer remove()
	must(alice.Ledger("").Remember(ctx, client.Memory{Text: "The staging database is reset every Monday"}))

	for _, item := range must(bob.Ledger("").Recall(ctx, recall.Query{Text: "staging"})).Items {
		fmt.Println(item.Text)
	}
	// Output: The staging database is reset every Monday
}
