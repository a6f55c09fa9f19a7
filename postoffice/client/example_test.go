package client_test

import (
	"context"
	"fmt"
	"os"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func Example() {
	ctx, home := context.Background(), must(os.MkdirTemp("", "office"))
	defer func() { _ = os.RemoveAll(home) }()

	operator := must(client.New(client.Options{Home: home})) // as `saipost init alice bob` does
	must(operator.Init(ctx))
	for _, seat := range []string{"alice", "bob"} {
		if _, _, err := operator.AddSeat(ctx, seat, roster.Agent, keys.File); err != nil {
			panic(err)
		}
	}

	alice := must(client.New(client.Options{Home: home, Seat: "alice"}))
	sent := must(alice.Send(ctx, client.Letter{To: []string{"bob"}, Payload: []byte("The build is green")}))
	fmt.Println(sent[0].Status)

	bob := must(client.New(client.Options{Home: home, Seat: "bob"}))
	must(bob.OpenNext(ctx, func(mail client.Opened) error {
		_, err := fmt.Printf("%s: %s\n", mail.From, mail.Payload)
		return err
	}, func(item postoffice.Item, err error) { fmt.Println("skipped", item.ID, err) }))
	// Output:
	// ACCEPTED
	// alice: The build is green
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
