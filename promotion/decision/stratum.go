package decision

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/jsonsize"
)

// The bounds of Stratum's rules, and of an import.
const (
	stratumQuorum = 2
	stratumDepth  = 8
	maxStratumID  = 256
	maxEventBytes = 256 << 10
	maxEvents     = 100_000
)

// Stratum is one event of a Stratum log. Nothing in it is signed, so all of it is only claimed.
type Stratum struct {
	Line []byte `json:"-"` // as it was written, without spaces

	ID        string          `json:"id"`
	Type      Type            `json:"type"`
	Agent     string          `json:"agent_id"`
	Version   float64         `json:"schema_version"`
	Birth     Status          `json:"birth_status"`
	Claim     StratumClaim    `json:"claim"`
	Evidence  []ClaimedSource `json:"evidence"`
	Targets   []string        `json:"targets"`
	TrustRoot bool            `json:"is_trust_root"`
	Timestamp string          `json:"timestamp"`
}

// StratumClaim is free in shape, so its members are read only if they have the usual one.
type StratumClaim struct {
	Narrative json.RawMessage `json:"narrative"`
	Shadow    json.RawMessage `json:"shadow"`
}

// ClaimedSource is a piece of evidence as an imported event describes it.
type ClaimedSource struct {
	Kind      string `json:"kind"`
	Ref       string `json:"ref"`
	CheckedAt string `json:"checked_at,omitempty"`
	Signer    string `json:"signer,omitempty"`
}

// RefOf returns the digest that stands for one of Stratum's refs.
func RefOf(ref string) envelope.Hash {
	if digest, ok := envelope.ParseHash(ref); ok && digest != (envelope.Hash{}) {
		return digest
	}
	return envelope.HashOf([]byte(ref))
}

// ParseStratum reads one event.
func ParseStratum(line []byte) (e Stratum, err error) {
	if len(line) > maxEventBytes {
		return e, refusal.MalformedEvent.New("it is over %d KiB", maxEventBytes>>10)
	}
	var mistyped *json.UnmarshalTypeError
	switch err := json.Unmarshal(line, &e); {
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return e, refusal.MalformedEvent.New("its %s has the wrong shape", refusal.Quote(mistyped.Field))
	case err != nil || !utf8.Valid(line):
		return e, refusal.MalformedEvent.New("it is not a JSON object")
	case e.ID == "" || len(e.ID) > maxStratumID || e.Type == "" || slices.ContainsFunc(e.Evidence, func(x ClaimedSource) bool { return x.Ref == "" }):
		return e, refusal.MalformedEvent.New("it needs an id of 1 to %d bytes, a type, and a ref in each piece of evidence", maxStratumID)
	case !slices.Contains(statuses, e.Birth):
		return e, refusal.MalformedEvent.New("%s is not a status", refusal.Quote(string(e.Birth)))
	}
	e.Line = line
	return e, nil
}

// Event is what the rules keep of e.
func (e Stratum) Event() Event {
	event := Event{Type: e.Type, Birth: e.Birth}
	for _, x := range e.Evidence {
		event.Refs = append(event.Refs, RefOf(x.Ref))
	}
	if len(e.Targets) > 0 && e.Type == Invalidation {
		event.Voids = RefOf(e.Targets[0])
	} else if len(e.Targets) > 0 {
		event.Target = e.Targets[0]
	}
	return event
}

// Words returns e's narrative and shadow, where it has them.
func (e Stratum) Words() (narrative *string, shadow *Shadow) {
	if json.Unmarshal(e.Claim.Narrative, &narrative) != nil {
		narrative = nil
	}
	var s struct {
		Trace, Tag string
		Certainty  json.RawMessage
		Ghosts     []string `json:"ghost_edges"`
	}
	if bytes.HasPrefix(e.Claim.Shadow, []byte("{")) {
		_ = json.Unmarshal(e.Claim.Shadow, &s) // a member of another shape costs only itself
		shadow = &Shadow{Trace: s.Trace, Alternatives: s.Ghosts, Live: s.Tag == "TRACE"}
		if json.Unmarshal(s.Certainty, &shadow.Certainty) != nil {
			shadow.Certainty = nil
		}
	}
	return narrative, shadow
}

// Judge refuses what Stratum would refuse after h, with the same reason.
func (e Stratum) Judge(h History) error {
	event, open := e.Event(), e.Birth == Asserted || e.Birth == Pending
	switch _, taken := h.Event(e.ID); {
	case taken:
		return refusal.DuplicateEvent.New("an earlier event has the id %s", refusal.Quote(e.ID))
	case event.Marks() && stratumMoves[e.Type] == nil:
		return refusal.UnknownEventType.New("%s is not a type of event", refusal.Quote(string(e.Type)))
	case !event.Marks() && !open && (!event.Decides() || e.Birth != Ratified):
		return refusal.IllegalBirth.New("a %s cannot start as %s", e.Type, e.Birth)
	case event.Decides() && !open && !e.TrustRoot:
		return refusal.NoTrustRoot.New("only a trust root starts as ratified")
	case event.Decides() && len(e.Targets) > 1:
		return refusal.MultiParent.New("a revision has one parent, not %d", len(e.Targets))
	case !event.Decides() && len(e.Targets) != 1:
		return refusal.TargetCount.New("a %s has one target, not %d", e.Type, len(e.Targets))
	case event.Marks():
		return e.judgeMove(h)
	}
	return nil
}

func (e Stratum) judgeMove(h History) error {
	target, found := h.Event(e.Targets[0])
	if !found {
		return refusal.UnknownTarget.New("no earlier event has the id %s", refusal.Quote(e.Targets[0]))
	}
	from, checked, authorities := StatusOf(h, target, now), false, map[string]bool{}
	if err := stratumMoves.Check(e.Type, from); err != nil {
		return err
	}
	for _, x := range e.Evidence {
		checked = checked || x.CheckedAt != ""
		if x.CheckedAt != "" && x.Kind == "policy_authority" && x.Signer != "" {
			authorities[x.Signer] = true
		}
	}
	switch to := results[e.Type]; {
	case e.Type == Verification && !checked:
		return refusal.NoCheckedEvidence.New("a verification carries no evidence that was checked")
	case from == Ratified && len(authorities) < stratumQuorum:
		return refusal.QuorumNotMet.New("a revocation names %d checked authorities, and needs %d", len(authorities), stratumQuorum)
	case (to == Superseded || to == Contradicted) && len(chainOf(h, target)) > stratumDepth:
		return refusal.ChainTooDeep.New("its target has more than %d revisions", stratumDepth)
	}
	return nil
}

// ReadStratum judges a whole log, of JSON lines or one array. On a refusal it returns the events before the one refused.
// A log of too many events is refused before any is judged.
func ReadStratum(log []byte) (events []Stratum, err error) {
	if jsonsize.Of(log).Records > maxEvents {
		return nil, refusal.ContentOversize.New("an import has at most %d events", maxEvents).
			WithHint("Import its first events instead.")
	}
	decoder, h := json.NewDecoder(bytes.NewReader(log)), replay{map[string]Logged{}, map[string][]Logged{}}
	array := bytes.HasPrefix(bytes.TrimSpace(log), []byte("["))
	if array {
		_, _ = decoder.Token() // that bracket
	}
	for {
		var raw json.RawMessage
		var line bytes.Buffer
		if array && !decoder.More() {
			array = false
			if _, unclosed := decoder.Token(); unclosed != nil {
				return events, refusal.MalformedEvent.New("the array of events is cut short")
			}
		}
		if errors.Is(decoder.Decode(&raw), io.EOF) {
			return events, nil
		}
		_ = json.Compact(&line, raw) // what is not JSON is refused next
		e, err := ParseStratum(line.Bytes())
		if err == nil {
			err = e.Judge(h)
		}
		if err != nil {
			return events, refusal.From(err).Code.New("event %d: %s", len(events), refusal.From(err).Message).WithHint("Nothing was imported. Events count from 0.")
		}
		h.events[e.ID] = Logged{e.Event(), e.ID, int64(len(events))}
		events = append(events, e)
		if e.Event().Marks() {
			h.markers[e.Targets[0]] = append(h.markers[e.Targets[0]], h.events[e.ID])
		}
	}
}

// replay is enough of a History to judge moves, which review never affects.
type replay struct {
	events  map[string]Logged
	markers map[string][]Logged
}

func (r replay) Event(id string) (Logged, bool) {
	e, found := r.events[id]
	return e, found
}
func (r replay) Markers(target string) []Logged     { return r.markers[target] }
func (replay) Invalidations(envelope.Hash) []Logged { return nil }
