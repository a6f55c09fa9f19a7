package tokens

import (
	"context"
	"errors"

	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/client"
)

// post is a served office that enrols seats as they are named.
type post struct {
	*rig.Office
	enrolled map[string]bool
}

func openPost(ctx context.Context, r *rig.Run) (post, error) {
	office, err := r.NewOffice(ctx, "tokens")
	if err == nil {
		err = office.Serve(ctx)
	}
	return post{office, map[string]bool{}}, err
}

func (p post) run(ctx context.Context, args ...string) ([]byte, error) {
	return rig.Output(p.Command(ctx, args...))
}

func (p post) enrol(ctx context.Context, seat string) error {
	if p.enrolled[seat] {
		return nil
	}
	p.enrolled[seat] = true
	_, err := p.run(ctx, "seat", "add", seat)
	return err
}

// send delivers a letter to one seat, and returns its id.
func (p post) send(ctx context.Context, from, to string, letter client.Letter) (envelope.Hash, error) {
	if err := errors.Join(p.enrol(ctx, from), p.enrol(ctx, to)); err != nil {
		return envelope.Hash{}, err
	}
	sender, err := p.Client(from)
	if err != nil {
		return envelope.Hash{}, err
	}
	defer sender.Close()
	letter.To = []string{to}
	deliveries, err := sender.Send(ctx, letter)
	if err != nil {
		return envelope.Hash{}, err
	}
	return deliveries[0].ID, deliveries[0].Err()
}
