package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
)

// Waiting is a message in the outbox. Its status is QUEUED, or REFUSED if only Flush will try it again.
type Waiting struct {
	postoffice.Delivery
	QueuedAt time.Time `json:"queued_at,omitzero"`
	Office   string    `json:"office"` // the URL that it is for
}

func (c *Client) outbox() (outbox.Box, error) {
	switch {
	case c.seat == "":
		return outbox.Box{}, refusal.SeatRequired.New("an outbox belongs to a seat")
	case !c.link.Remote():
		return outbox.Box{}, refusal.Usage.New("an outbox is for an office at a URL").WithHint("Give the --office that the mail was queued for; `saipost outbox list` shows it.")
	}
	aliases, err := c.link.Aliases()
	if err = cmp.Or(envelope.CheckSeat(c.seat), err); err != nil {
		return outbox.Box{}, err
	}
	return outbox.In(c.home.FS(), c.home.Dir(), aliases, c.seat), nil
}

func (c *Client) withOutbox(ctx context.Context, use func(outbox.Box) error) error {
	box, err := c.outbox()
	if err != nil {
		return err
	}
	return holding(ctx, box, use)
}

func holding(ctx context.Context, box outbox.Box, use func(outbox.Box) error) error {
	unlock, _, err := box.Lock(ctx, true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := box.Gather(ctx); err != nil {
		return err
	}
	return use(box)
}

// noteSeats is a convenience for later, so it fails nothing now.
func (c *Client) noteSeats(seats ...roster.Seat) {
	if box, err := c.outbox(); err == nil {
		for _, seat := range seats {
			_ = box.NoteSeat(seat)
		}
	}
}

// notedSeat finds a seat without the remote office: as that last gave it, or else in the office in Home.
func (c *Client) notedSeat(ctx context.Context, box outbox.Box, name string) (roster.Seat, error) {
	if isList(name) { // by members that were noted, mail could go to one that has been removed
		const text = "%s is out of reach, and only it knows who is on %s; nothing was queued"
		return roster.Seat{}, refusal.OfficeUnreachable.New(text, c.Office(), refusal.Quote(name)).
			WithHint("Name the seats themselves, or send it once the office can be reached.")
	}
	if seat, known := box.Seat(name); known {
		return seat, nil
	}
	atHome, err := New(Options{Home: c.home.Dir(), Seat: c.seat, Log: c.log})
	if err != nil {
		return roster.Seat{}, err
	}
	atHome.keys = c.keys // which may be unlocked already
	defer atHome.Close()
	if seat, err := atHome.Seat(ctx, name); err == nil {
		return seat, nil
	}
	return roster.Seat{}, refusal.OfficeUnreachable.New("%s is out of reach, and the keys of %s are not known here; nothing was queued", c.Office(), refusal.Quote(name)).
		WithHint("Run `saipost seat list` as this seat once while the office can be reached.")
}

// queue writes before it sends, so that a crash at any point leaves the letter whole in one place or both.
func (out *sending) queue(ctx context.Context) error {
	c := out.client
	return c.withOutbox(ctx, func(box outbox.Box) error {
		waiting, err := box.Under(out.key)
		if err != nil {
			return err
		}
		var earlier []postoffice.Delivery
		for _, p := range waiting {
			earlier = append(earlier, queued(p, nil))
		}
		unreachable := c.reach(ctx, func(s session) error { return out.prepare(ctx, s, earlier) })
		if err = unreachable; err != nil && (refusal.From(err).Code.Temporary() || errors.Is(err, refusal.SocketDenied)) && ctx.Err() == nil {
			err = out.seal(earlier, func(name string) (roster.Seat, error) { return c.notedSeat(ctx, box, name) })
		}
		if err == nil {
			err = out.each(func(p outbox.Parcel) (postoffice.Delivery, error) { return queued(p, nil), box.Add(p, time.Now()) })
		}
		answers := map[envelope.Hash]postoffice.Delivery{}
		if unreachable == nil {
			unreachable = c.reach(ctx, func(s session) error { return s.flush(ctx, box, false, answers) })
		}
		for i, d := range out.done {
			if answer, answered := answers[d.ID]; answered {
				out.done[i] = answer
			} else if d.Status == postoffice.Queued && unreachable != nil {
				out.done[i].Error = *refusal.From(unreachable)
			}
		}
		return err
	})
}

func queued(p outbox.Parcel, why *refusal.Error) postoffice.Delivery {
	return postoffice.Delivery{ID: p.ID, To: p.To, Status: postoffice.Queued, Error: *cmp.Or(why, &refusal.Error{})}
}

// flush sends oldest first, and nothing past a message that its recipient cannot take yet. The caller has the lock.
func (s session) flush(ctx context.Context, box outbox.Box, refusedToo bool, answers map[envelope.Hash]postoffice.Delivery) error {
	slots, err := box.Slots()
	blocked := map[string]*refusal.Error{}
	for _, slot := range slots {
		if slot.Refused && !refusedToo {
			continue
		}
		p, err := box.Read(slot)
		if err != nil {
			answers[slot.ID] = postoffice.Delivery{ID: slot.ID, Status: postoffice.Refused, Error: *refusal.From(err)}
			continue
		}
		d := queued(p, blocked[p.To])
		if blocked[p.To] == nil {
			if d, err = s.deliverParcel(ctx, p); err != nil {
				return err
			}
		}
		why := d.Error
		switch {
		case d.Status == postoffice.Queued:
		case d.Err() == nil:
			err = box.Remove(slot)
		case d.Code.Temporary() || d.Code.Status() >= http.StatusInternalServerError:
			blocked[p.To], d = &why, queued(p, &why)
		default:
			s.client.log.Warn("the office refused a queued message, which stays in the outbox", "id", p.ID.Short(), "code", d.Code)
			err = box.SetAside(slot, p, &why)
		}
		answers[slot.ID] = d
		if err != nil {
			return err
		}
	}
	return err
}

// flushInPassing fails only if the office is out of reach, and leaves the work to whoever is at it already.
func (s session) flushInPassing(ctx context.Context) error {
	if !s.client.link.Remote() {
		return nil
	}
	box, noBox := s.client.outbox()
	if noBox == nil && box.Waits() {
		if unlock, locked, _ := box.Lock(ctx, false); locked {
			defer unlock()
			if err := cmp.Or(box.Gather(ctx), s.flush(ctx, box, false, map[envelope.Hash]postoffice.Delivery{})); transport.OutOfReach(err) {
				return err
			}
		}
	}
	return nil
}

// Outbox lists what the seat has queued for Options.Office, or without one for every office, each oldest first. It sends nothing.
func (c *Client) Outbox(ctx context.Context) (list []Waiting, err error) {
	boxes, err := c.outboxes()
	if err != nil {
		return nil, err
	}
	list = []Waiting{}
	for _, box := range boxes {
		err = cmp.Or(err, holding(ctx, box, func(box outbox.Box) error {
			slots, err := box.Slots()
			for _, slot := range slots {
				list = append(list, waitingIn(box, slot))
			}
			return err
		}))
	}
	return list, err
}

func (c *Client) outboxes() ([]outbox.Box, error) {
	if c.link.Remote() || c.seat == "" {
		box, err := c.outbox()
		return []outbox.Box{box}, err
	}
	if err := envelope.CheckSeat(c.seat); err != nil {
		return nil, err
	}
	return outbox.All(c.home.FS(), c.home.Dir(), c.seat)
}

func waitingIn(box outbox.Box, slot outbox.Slot) Waiting {
	p, err := box.Read(slot)
	if err != nil {
		p.ID, p.Refusal = slot.ID, refusal.From(err)
	}
	w := Waiting{queued(p, p.Refusal), p.QueuedAt, box.Office()}
	if slot.Refused || err != nil {
		w.Status = postoffice.Refused
	}
	return w
}

// Flush tries every message in the outbox, and says what became of each that it came to.
func (c *Client) Flush(ctx context.Context) (deliveries []postoffice.Delivery, err error) {
	err = c.withOutbox(ctx, func(box outbox.Box) error {
		slots, err := box.Slots()
		if err != nil {
			return err
		}
		answers := map[envelope.Hash]postoffice.Delivery{}
		err = c.reach(ctx, func(s session) error { return s.flush(ctx, box, true, answers) })
		for _, slot := range slots {
			if d, answered := answers[slot.ID]; answered {
				deliveries = append(deliveries, d)
			}
		}
		return err
	})
	return deliveries, err
}

// Drop takes a message out of the outbox. One whose answer was lost may have arrived all the same.
func (c *Client) Drop(ctx context.Context, id string) (dropped envelope.Hash, err error) {
	prefix, err := envelope.ParsePrefix(id)
	if err != nil {
		return dropped, err
	}
	err = c.withOutbox(ctx, func(box outbox.Box) error {
		slots, err := box.Slots()
		switch slots = slices.DeleteFunc(slots, func(slot outbox.Slot) bool { return !prefix.Matches(slot.ID) }); {
		case err != nil:
			return err
		case len(slots) == 0:
			return refusal.UnknownEnvelope.New("the outbox has no message %s", prefix).WithHint("`saipost outbox list` shows what is queued.")
		case len(slots) > 1:
			return refusal.AmbiguousID.New("%d ids start with %s", len(slots), prefix)
		}
		dropped = slots[0].ID
		return box.Remove(slots[0])
	})
	return dropped, err
}
