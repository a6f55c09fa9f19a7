package file

import (
	"context"

	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Load(_ context.Context, messages []store.Carried) (added int, err error) {
	err = s.log.Update(func(tx *tx) (err error) {
		added = 0
		for i := 0; i < len(messages) && err == nil; i++ {
			m := messages[i]
			if first, repeat := rowByID(tx.View.View, m.ID); !repeat {
				added, err = added+1, add(tx, m)
			} else if m.Container != nil {
				err = heal(tx, first, m.Container)
			}
		}
		return err
	})
	if err == nil && added > 0 {
		s.AnnounceAll()
	}
	return added, err
}
