package memories

import (
	"math"
	"time"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// A ceiling returns an item that ranks at least as high as the one at a position, without reading the log.
type ceiling func(position int64) recall.Item

// written is the value of an entry in itemTable.
func (p postings) written(e index.Entry) derived.Record {
	return derived.Record(nil).Time(e.At).Int(int64(e.At.Nanosecond())).Text(string(p.termHash(e.Name())))
}

// lift notes the names whose rank an entry may raise. A note outlives what ends its effect, as it is only a ceiling.
func (p postings) lift(b *derived.Batch, s space, e index.Entry) {
	if e.Note != nil {
		for _, id := range e.Note.Recalled {
			first, _ := s.ByID(id)
			b.Put(recalledTable+p.termHash(first.Name()), derived.Record(nil).Time(e.At))
		}
	} else if e.Link != nil && e.Link.Relation == standing.Supports {
		if _, recallable := s.named(e.Link.Source); recallable || !s.Has(s.Named(promotion.Evidence, e.Link.Source)) {
			b.Put(reinforcedTable+p.termHash(e.Link.Target), nil)
		}
	}
}

func (p postings) ceiling(position int64) (most recall.Item) {
	f, _ := p.Fields(itemTable.Name(p.space).Int(-position))
	most.Fresh = f.Time().Add(time.Duration(f.Int()))
	name := derived.Key(f.Text())
	if recalled, _ := p.Fields(recalledTable + name); len(recalled) > 0 {
		most.Fresh = later(most.Fresh, recalled.Time())
	}
	if _, reinforced := p.Get(reinforcedTable + name); reinforced {
		most.Reinforcement = math.Inf(1)
	}
	return most
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
