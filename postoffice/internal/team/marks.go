package team

import (
	"context"
	"maps"
	"slices"

	"github.com/saipost/saipost/postoffice/internal/store"
)

// raised is the row that says how far the ledger has raised matters for a seat. It spares a hook the ledger.
type raised struct {
	Seat     string `json:"seat"`
	Position int64  `json:"position"`
}

func (r raised) filing() []string { return []string{"raised/" + r.Seat} }

// Raised returns the position of the last entry that raised a matter for a seat, or 0.
func (r Rules) Raised(ctx context.Context, seat string) (position int64, err error) {
	err = r.view(ctx, func(rows *reader) error {
		row, _ := get[raised](rows, raised{Seat: seat}.filing()[0])
		position = row.Position
		return nil
	})
	return position, err
}

// Raise moves each seat's position up to the one given, and wakes those who wait for news.
func (r Rules) Raise(ctx context.Context, positions map[string]int64) error {
	if len(positions) == 0 {
		return nil
	}
	return r.update(ctx, store.Scope{Team: store.TeamWork}, func(rows writer) error {
		moved := false
		for _, seat := range slices.Sorted(maps.Keys(positions)) {
			next := raised{Seat: seat, Position: positions[seat]}
			old, _ := get[raised](rows.reader, next.filing()[0])
			if next.Position > old.Position {
				rows.put(next)
				moved = true
			}
		}
		if moved {
			rows.tx.WakeWorkers()
		}
		return nil
	})
}

// briefed is the row that says from which position of the log a seat's next briefing on a space lists changes.
type briefed struct {
	Seat     string `json:"seat"`
	Space    string `json:"space"`
	Position int64  `json:"position"`
}

func (b briefed) filing() []string { return []string{"briefed/" + b.Seat + "/" + digest(b.Space)} }

// Briefed returns that position, or 0 for a seat that has had no briefing on the space.
func (r Rules) Briefed(ctx context.Context, seat, space string) (position int64, err error) {
	err = r.view(ctx, func(rows *reader) error {
		row, _ := get[briefed](rows, briefed{Seat: seat, Space: space}.filing()[0])
		position = row.Position
		return nil
	})
	return position, err
}

// SetBriefed replaces it. Moving it back only has changes listed again.
func (r Rules) SetBriefed(ctx context.Context, seat, space string, position int64) error {
	return r.update(ctx, store.Scope{Team: store.TeamWork}, func(rows writer) error {
		rows.put(briefed{Seat: seat, Space: space, Position: position})
		return nil
	})
}
