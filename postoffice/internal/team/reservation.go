package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/glob"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// reservation is a reservation's row. Each conversation has its own, so that the end of one takes nothing from another.
type reservation struct {
	postoffice.Reservation
	postoffice.Conversation

	pattern glob.Pattern // only as inProject returns it
}

// digest makes any text fit to be part of a row's name.
func digest(parts ...string) string { return envelope.HashOf(fmt.Appendf(nil, "%q", parts)).Hex()[:32] }

// key is the same for a name whether it is a file's or a folder's, as it may become one after it is reserved.
func (r reservation) key() string {
	id := digest(r.Project, r.Seat, r.Session, r.Server, strings.TrimSuffix(r.Pattern, "/"))
	return "reservation/" + digest(r.Project) + "/" + id
}

func (r reservation) filing() []string {
	key := r.key()
	id := lastPart(key)
	return []string{key, "holder/" + r.Seat + "/" + id, "expiry/" + sortable(r.Until.UnixMilli()) + id}
}

func (r reservation) isVoid(c Call) bool {
	return !c.Now.Before(r.Until) || c.Seats.Seat(r.Seat).CheckActive() != nil
}

// isOf reports whether it was made under one of a conversation's names.
func (r reservation) isOf(in postoffice.Conversation) bool {
	return in.Session != "" && r.Session == in.Session || in.Server != "" && r.Server == in.Server
}

// isAnothers reports whether it is another seat's, or known to be another conversation's.
func (r reservation) isAnothers(c Call, in postoffice.Conversation) bool {
	alike := in.Session != "" && r.Session != "" || in.Server != "" && r.Server != ""
	return r.Seat != c.Seat || alike && !r.isOf(in)
}

func (r reservation) shown(c Call, in postoffice.Conversation) postoffice.Reservation {
	shown := r.Reservation
	shown.OtherConversation = r.Seat == c.Seat && r.isAnothers(c, in)
	if r.Seat != c.Seat && !c.isOperator() {
		shown.Jobs = nil
	}
	return shown
}

// show sorts reservations by project and path.
func show(c Call, in postoffice.Conversation, held []reservation) []postoffice.Reservation {
	shown := make([]postoffice.Reservation, len(held))
	for i, r := range held {
		shown[i] = r.shown(c, in)
	}
	slices.SortStableFunc(shown, func(a, b postoffice.Reservation) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Seat, b.Seat))
	})
	return shown
}

// reservations returns those that are filed under a prefix.
func (r *reader) reservations(c Call, prefix string) (live, void []reservation) {
	for _, held := range all[reservation](r, every(prefix)) {
		if held.isVoid(c) {
			void = append(void, held)
		} else {
			live = append(live, held)
		}
	}
	return live, void
}

// own returns the caller's reservations in every project, or for the operator everybody's.
func (r *reader) own(c Call) (live, void []reservation) {
	if c.isOperator() {
		return r.reservations(c, "reservation/")
	}
	return r.reservations(c, "holder/"+c.Seat+"/")
}

// inProject returns a project's reservations. The live ones are ready to be compared.
func (r *reader) inProject(c Call, project string) (live, void []reservation) {
	live, void = r.reservations(c, "reservation/"+digest(project)+"/")
	for i := range live {
		var err error
		live[i].pattern, err = glob.Parse(live[i].Pattern)
		if err != nil {
			r.err = cmp.Or(r.err, error(refusal.JournalDamaged.New("the row %s cannot be read", live[i].key())))
		}
	}
	return live, void
}

func (w writer) deleteEach(held []reservation) {
	for _, r := range held {
		w.delete(r)
	}
}

// endReservations ends those that were for a job and no other, as its lease ends. The caller then puts the job.
func (w writer) endReservations(j *job) {
	if !j.Reserves {
		return
	}
	j.Reserves = false
	for _, r := range all[reservation](w.reader, every("holder/"+j.Worker+"/")) {
		i := slices.Index(r.Jobs, j.ID)
		switch {
		case i < 0:
		case len(r.Jobs) == 1:
			w.delete(r)
		default:
			r.Jobs = slices.Delete(r.Jobs, i, i+1)
			w.put(r)
		}
	}
}

// expired returns the first of the reservations that have run out.
func (r *reader) expired(now time.Time) []reservation {
	if earliest := all[reservation](r, first("expiry/")); len(earliest) == 0 || now.Before(earliest[0].Until) {
		return nil
	}
	soonest := all[reservation](r, store.Lookup{Prefix: "expiry/", Limit: rowsPerTurn})
	return slices.DeleteFunc(soonest, func(held reservation) bool { return now.Before(held.Until) })
}

// SweepReservations deletes the rows of those that have run out. They count for nothing meanwhile.
func (r Rules) SweepReservations(ctx context.Context, now time.Time) error {
	for {
		var due bool
		err := r.view(ctx, func(rows *reader) error {
			due = len(rows.expired(now)) > 0
			return nil
		})
		if err != nil || !due {
			return err
		}
		err = r.update(ctx, store.Scope{Team: store.TeamWork, Priority: store.ForReading}, func(rows writer) error {
			rows.deleteEach(rows.expired(now))
			return nil
		})
		if err != nil {
			return err
		}
	}
}
