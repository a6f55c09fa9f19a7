package erasure

import (
	"strings"
	"sync"
)

// stockWords is the most words of a stock phrase. A longer text is not written twice by chance, whatever its words.
const stockWords = 6

// commonWords are those of stock phrases, such as "the build is green". None is a name or a number, or speaks of
// people, money, health or access. A bar keeps whether it is telling, so this list may change.
const commonWords = `
a about after again all already also always am an and any are as at be because been before both but by can cannot
could d did do does don done each else every first for from had has have here how i if in into is it its just last
later ll m may more most must my never next no none not nothing now of off on once only or other our out over please
re s same see should so some still t than that the then there these they this those to today tomorrow too under
until up us ve very via was we were what when where which while why will with without would yes yesterday yet you your
acknowledge add agree approve begin block break broke broken build built cancel cancelled change check clean close
commit committed compile complete configure confirm continue create delete deploy disable enable expect fail finish
fix follow format found generate get go ignore implement install investigate keep lint look made make merge need
open pass proceed progress pull push ran read rebase refactor reject release remember remove resolve restart retried
retry revert review run running set ship shipped skip skipped start stop stopped succeed try update upgrade use
validate verified verify wait work write written
available bad correct current deprecated duplicate empty fine flaky good green important incorrect irrelevant local
locally missing new obsolete ok okay old optional outdated pending ready red require slow stable stale successful
successfully temporary unknown unnecessary wrong
api app architecture backend branch bug cache ci claim command completion config configuration content convention
database decision dependencies dependency deployment description dev development doc document documentation draft
environment error evidence example failure feature file frontend guideline hello implementation information
installation instruction integration issue job log main memory message migration mistake note output overview
package performance pipeline placeholder pr problem production project reason reference regression reminder
repository request requirement result rule sample server service setup staging status step structure success suite
summary task test text thank thing timeout todo unit usage version warning workflow world
bash cargo git npm pip pnpm python save sh yarn`

var commonHashes = sync.OnceValue(func() map[uint64]bool {
	hashes := map[uint64]bool{}
	for common := range strings.FieldsSeq(commonWords) {
		hashes[hashOf([]byte(common))] = true
		if len(common) < len("add") {
			continue
		}
		stem := strings.TrimSuffix(common, "e")
		for _, form := range []string{common + "s", stem + "es", stem + "ed", stem + "ing"} {
			hashes[hashOf([]byte(form))] = true
		}
	}
	return hashes
})

func (w word) isCommon() bool { return commonHashes()[w.hash] }
