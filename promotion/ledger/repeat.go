package ledger

import (
	"maps"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/repeats"
)

// possibleRepeats does the reading that need not keep other writers waiting.
func (l *Ledger) possibleRepeats(screened promotion.Screened) (*repeats.Submission, error) {
	submission := repeats.In(screened)
	for _, space := range submission.Spaces() {
		l.gists.Lock()
		_, err := read(l, space, func(r *reader) (struct{}, error) {
			return struct{}{}, submission.Consult(&l.gists, &r.Reader)
		})
		l.gists.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return submission, nil
}

// noteRepeats adds the entries that stand for some repeats. A repeat must pass the gate as a new record would.
func noteRepeats(r *index.Reader, screened promotion.Screened, found []repeats.Repeat, standIns map[int]index.Entry) error {
	for _, repeat := range found {
		record := inspect(screened.Entries()[repeat.At], screened.Contents())
		record.needs = nil // the earlier record has those links
		if _, err := admit(r, record); err != nil {
			return err
		}
		maps.Copy(standIns, repeat.Earlier)
	}
	return nil
}
