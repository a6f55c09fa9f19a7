package front

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// damageWatch remembers whether any answer to a command came from a damaged journal.
type damageWatch struct {
	client *client.Client // nil until the command has one
	inJSON bool           // the user asked for --json; an export in JSON keeps its own format
	seen   *refusal.Error
}

func (w *damageWatch) warning() *refusal.Error {
	if w.client != nil {
		w.seen = cmp.Or(w.client.Damage(), w.seen)
	}
	return w.seen
}

// addTo gives an encoded object the last member "journal_damage", if there is a warning.
func (w *damageWatch) addTo(object []byte) []byte {
	open, isObject := bytes.CutSuffix(object, []byte("}\n"))
	if !w.inJSON || !isObject || w.warning() == nil {
		return object
	}
	if len(open) > len("{") {
		open = append(open, ',')
	}
	warning, _ := json.Marshal(w.warning()) // strings cannot fail
	return slices.Concat(open, []byte(`"journal_damage":`), warning, []byte("}\n"))
}
