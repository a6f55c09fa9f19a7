package store

import "github.com/saipost/saipost/postoffice"

// Tier is what m's header asks for. A job is ordinary here, as it is urgent only in its queue.
func (m Message) Tier() postoffice.Tier {
	if m.IsJob() || m.IsPart() {
		return postoffice.OrdinaryTier
	}
	header, urgent := m.Unmarked()
	return postoffice.Item{Header: header, Urgent: urgent}.Tier()
}

// UrgentMeter returns the pair's count of the urgent mail that goes the same way as m, or nil if m is not urgent.
func (p *Pair) UrgentMeter(m Message) *Meter {
	switch {
	case m.Tier() != postoffice.UrgentTier:
		return nil
	case m.From <= m.To:
		return &p.Urgent[0]
	}
	return &p.Urgent[1]
}
