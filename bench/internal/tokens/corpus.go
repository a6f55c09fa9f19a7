package tokens

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/postoffice"
)

const corpusDir = "../shared/vectors/sailang" // from the repository's root

var errNoCorpus = errors.New("SAIMAIL's selector corpus is not in " + corpusDir)

// corpus is SAIMAIL's selector benchmark, as one mailbox for each reader's interest.
type corpus struct {
	dictionary string // its path
	mailboxes  []inbox
}

type inbox struct {
	interest sailang.Interest
	messages []message
}

type message struct {
	record sailang.Record
	truth  postoffice.Verdict // what the corpus's author says that an all-knowing reader would do
	id     envelope.Hash      // once it is sent
}

func readCorpus(dir string) (corpus, error) {
	c := corpus{dictionary: filepath.Join(dir, "dictionary-v1.json")}
	data, err := os.ReadFile(filepath.Join(dir, "selector_corpus.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return c, errNoCorpus
	} else if err != nil {
		return c, err
	}
	for line := range bytes.Lines(data) {
		var given struct {
			Name, Record string
			Truth        postoffice.Verdict
			Interest     sailang.Interest
		}
		if err := json.Unmarshal(line, &given); err != nil {
			return c, fmt.Errorf("the corpus: %w", err)
		}
		record, err := sailang.Parse([]byte(given.Record))
		if err != nil || given.Truth.Rank() < 0 {
			return c, errors.Join(fmt.Errorf("the case %q lacks a record or a truth", given.Name), err)
		}
		i := slices.IndexFunc(c.mailboxes, func(box inbox) bool { return reflect.DeepEqual(box.interest, given.Interest) })
		if i < 0 {
			i, c.mailboxes = len(c.mailboxes), append(c.mailboxes, inbox{interest: given.Interest})
		}
		c.mailboxes[i].messages = append(c.mailboxes[i].messages, message{record: record, truth: given.Truth})
	}
	if len(c.mailboxes) == 0 {
		return c, errors.New("the corpus is empty")
	}
	return c, nil
}

// sender is the seat that the record's source names, since the corpus has no envelopes.
func (m message) sender() string {
	_, name, _ := strings.Cut(m.record.Fields().Source, ":")
	if envelope.CheckSeat(name) != nil {
		return senders[0]
	}
	return name
}

func (m message) relevant() bool { return m.truth.Rank() >= postoffice.OpenR2.Rank() }

// bare is unavoidable with no word to explain it: only the values, and not even the sender.
func (m message) bare() string {
	if m.truth != postoffice.OpenR3 {
		return m.unavoidable()
	}
	f := m.record.Fields()
	values := []string{m.id.Short(), string(f.Kind), m.record.ID().Short(), f.Subject, f.Type, f.Rung, f.Created.Format(time.DateTime), plainClaim(f.Claim), f.Falsify}
	for _, hash := range slices.Concat(f.Evidence, f.InterestRefs) {
		values = append(values, hash.Short())
	}
	for _, target := range []*envelope.Hash{f.Conflicts, f.Refutes, f.Supports} {
		if target != nil {
			values = append(values, target.Short())
		}
	}
	return strings.Join(strings.Fields(strings.Join(values, " ")), " ") + "\n"
}

// unavoidable is what a reader who knew the truth would still read: a record in the baseline's words, or as a summary its id and claim alone.
func (m message) unavoidable() string {
	switch m.truth {
	case postoffice.OpenR3:
		return prose(m.id, m.sender(), m.record, envelope.Hash.Short)
	case postoffice.OpenR2:
		return m.summary()
	}
	return ""
}

func (m message) summary() string {
	return m.id.Short() + " " + plainClaim(m.record.Fields().Claim) + "\n"
}
