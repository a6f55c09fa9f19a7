package office

import (
	"context"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Settings returns a seat's settings, to that seat or the operator.
func (o *Office) Settings(ctx context.Context, c Caller, in op.Seat) (postoffice.Settings, error) {
	seat, err := o.ownSeat(ctx, c, string(in.Seat))
	if err != nil {
		return postoffice.Settings{}, err
	}
	prefs, err := o.viewer(c).preferences(ctx, seat)
	return postoffice.Settings{
		Seat: seat, TTLSeconds: int64(prefs.ttl / time.Second), OpenBudget: prefs.OpenBudget,
		Interests: append([]postoffice.Interest{}, prefs.Interests...),
	}, err
}

// ChangeSettings applies the whole change or none of it.
func (o *Office) ChangeSettings(ctx context.Context, c Caller, in op.SettingsChange) (postoffice.Settings, error) {
	change := in.SettingsChange
	seat, err := o.ownSeat(ctx, c, string(in.Seat))
	if err == nil {
		change, err = o.checkChange(ctx, change)
	}
	if err == nil {
		err = o.spend(c, eventCost*(1+len(change.Add)+len(change.Remove)))
	}
	if err == nil {
		err = o.mail.ChangeSettings(ctx, seat, change, o.now())
	}
	if err != nil {
		return postoffice.Settings{}, err
	}
	return o.Settings(ctx, c, op.Seat{Seat: in.Seat})
}

// checkChange returns the change with each typed value in its one spelling.
func (o *Office) checkChange(ctx context.Context, change postoffice.SettingsChange) (_ postoffice.SettingsChange, err error) {
	if change.TTLSeconds != nil {
		if err := CheckTTL(*change.TTLSeconds); err != nil {
			return change, err
		}
	}
	if change.OpenBudget != nil && *change.OpenBudget < 0 {
		return change, refusal.BadBudget.New("an open budget is 0 or more, not %d", *change.OpenBudget)
	}
	if max(len(change.Add), len(change.Remove)) > mail.MaxInterests {
		return change, refusal.TooManyRules.New("a change names at most %d interest rules", mail.MaxInterests)
	}
	change.Add, change.Remove = slices.Clone(change.Add), slices.Clone(change.Remove)
	for i, match := range change.Remove {
		if change.Remove[i], err = o.parseMatch(ctx, match); err != nil {
			return change, err
		}
	}
	for i, interest := range change.Add {
		verdict, ok := parseVerdict(interest.Verdict)
		if !ok || verdict == postoffice.Defer {
			return change, refusal.UnknownInterest.New("%s is not a verdict that a rule can give", refusal.Quote(string(interest.Verdict)))
		}
		change.Add[i].Verdict = verdict
		if change.Add[i].Match, err = o.parseMatch(ctx, interest.Match); err != nil {
			return change, err
		}
	}
	return change, nil
}

func (o *Office) parseMatch(ctx context.Context, typed postoffice.Match) (postoffice.Match, error) {
	switch typed.Field {
	case postoffice.ByTopic:
		topic, err := envelope.ParseTopic(typed.Value)
		return postoffice.Match{Field: typed.Field, Value: topic}, err
	case postoffice.ByKind:
		kind, err := envelope.ParseKind(typed.Value)
		return postoffice.Match{Field: typed.Field, Value: string(kind)}, err
	case postoffice.BySender:
		seat, err := o.Seat(ctx, typed.Value)
		return postoffice.Match{Field: typed.Field, Value: seat.Name}, err
	}
	return typed, refusal.UnknownInterest.New("%s is not a field that a rule can match", refusal.Quote(string(typed.Field)))
}

// viewer shows messages to one caller, and reads each seat's settings once.
type viewer struct {
	office *Office
	caller Caller
	policy *Policy
	roster roster.Roster
	seats  map[string]preferences
}

type preferences struct {
	store.Settings
	ttl   time.Duration
	rules interests
}

func (o *Office) viewer(c Caller) *viewer {
	return &viewer{office: o, caller: c, seats: map[string]preferences{}}
}

func (v *viewer) preferences(ctx context.Context, seat string) (prefs preferences, err error) {
	if prefs, ok := v.seats[seat]; ok {
		return prefs, nil
	}
	if v.policy == nil {
		policy, err := v.office.config.Policy()
		if err != nil {
			return prefs, err
		}
		if v.roster, err = v.office.seats(ctx); err != nil {
			return prefs, err
		}
		v.policy = &policy
	}
	if prefs.Settings, err = v.office.mail.Settings(ctx, seat); err != nil {
		return prefs, err
	}
	prefs.ttl = prefs.TTL(v.policy.TTL)
	if v.caller.owns(seat) { // a sender must not learn what gets attention
		prefs.rules = make(interests, len(prefs.Interests))
		for _, interest := range prefs.Interests {
			prefs.rules[interest.Match] = interest.Verdict
		}
	}
	v.seats[seat] = prefs
	return prefs, nil
}

func (v *viewer) item(ctx context.Context, m store.Message) (postoffice.Item, error) {
	prefs, err := v.preferences(ctx, m.To)
	item := postoffice.Item{
		ID: m.ID, Header: m.Header, Size: m.Size, State: m.State(),
		ReceivedAt: m.ReceivedAt, OpenedAt: m.OpenedAt, KeptUntil: m.KeptUntil, ExpiredAt: m.ExpiredAt, AuditedAt: m.AuditedAt,
		KeyRevoked: v.roster.Seat(m.From).CheckUnrevoked(m.FromKey) != nil, Unverified: m.Unverified(),
	}
	item.Header, item.Urgent = m.Unmarked()
	item.Verdict, item.Rule = prefs.rules.judge(m.Header)
	if item.State != postoffice.Expired && !mail.Outlives(m) {
		item.ExpiresAt = mail.Expiry(m, prefs.ttl)
	}
	return item, err
}
