package memories

import (
	"cmp"
	"slices"
)

// candidate is the position of an item's text, and how well that matches.
type candidate struct {
	position int64
	match    float64
}

// compare puts the better match first, and of equal ones the newer.
func (c candidate) compare(other candidate) int {
	if order := cmp.Compare(other.match, c.match); order != 0 {
		return order
	}
	return cmp.Compare(other.position, c.position)
}

// shortlist keeps the best of the candidates that it is offered, in memory for twice as many.
type shortlist struct {
	most int
	kept []candidate
	full bool // the first most are the best of some time, in order
}

func (s *shortlist) offer(c candidate) {
	if s.full && c.compare(s.kept[s.most-1]) > 0 {
		return
	}
	s.kept = append(s.kept, c)
	if len(s.kept) == 2*s.most {
		s.kept, s.full = s.sorted(), true
	}
}

func (s *shortlist) sorted() []candidate {
	slices.SortFunc(s.kept, candidate.compare)
	return s.kept[:min(len(s.kept), s.most)]
}
