package ledger

import (
	"maps"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/repeats"
)

// possibleRepeats does the reading that need not keep other writers waiting.
func (l *Ledger) possibleRepeats(screened promotion.Screened) (*repeats.Submission, error) {
	submission := repeats.In(screened)
	for _, space := range submission.Spaces() {
		l.comparing.Lock()
		_, err := read(l, space, func(r *reader) (struct{}, error) {
			return struct{}{}, submission.Consult(&l.gists, &r.Reader)
		})
		l.comparing.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return submission, nil
}

// standIns has the earlier entries that the repeats in a submission are answered with.
type standIns struct {
	tx       *tx
	seats    roster.Roster
	screened promotion.Screened
	finder   *repeats.Finder
	earlier  map[int]index.Entry // by index in the submission
}

// at is called for each entry in order, before it is appended. A repeat must pass the gate as a new record would.
func (s standIns) at(i int) (earlier index.Entry, isRepeat bool, err error) {
	space := index.In(s.tx.View.View, s.screened.Entries()[i].Entry().Space)
	r := &index.Reader{Space: space, Seats: s.seats, Body: s.tx.Body}
	for _, repeat := range s.finder.From(i, r) {
		record := inspect(s.screened.Entries()[repeat.At], s.screened.Contents())
		record.needs = nil // the earlier record has those links
		if _, err := admit(r, record); err != nil {
			return earlier, false, err
		}
		maps.Copy(s.earlier, repeat.Earlier)
	}
	earlier, isRepeat = s.earlier[i]
	return earlier, isRepeat, nil
}
