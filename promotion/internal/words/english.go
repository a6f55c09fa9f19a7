package words

import (
	"cmp"
	"strings"
	"sync"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

func stemEnglish(word string) string {
	env := snowballstem.NewEnv(cmp.Or(baseForms()[word], word))
	english.Stem(env)
	stem := env.Current()
	// The stemmer leaves the s of jwts and cpus, which it does not take for plurals.
	rest, plural := strings.CutSuffix(stem, "s")
	if plural && len(rest) > 1 && !strings.ContainsAny(rest, "aeio") && !strings.HasSuffix(rest, "s") && rest != "http" {
		return rest
	}
	return stem
}

// singular takes the s from the plural of an acronym, such as EC2s.
func singular(word string) string {
	rest, plural := strings.CutSuffix(word, "s")
	if plural && isAcronym(rest) {
		return rest
	}
	return word
}

// isAcronym reports whether a word has two capitals or more, and no small letter.
func isAcronym(word string) bool {
	capitals := 0
	for _, r := range word {
		if unicode.IsLower(r) {
			return false
		}
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return capitals > 1
}

// baseForms has the forms that no rule of suffixes finds. It leaves out those that are as often another word, such as
// bit, left and ground.
var baseForms = sync.OnceValue(func() map[string]string {
	const table = `arise arose arisen, awake awoke awoken, become became, begin began begun, bend bent, bite bitten,
		bleed bled, blow blew blown, break broke broken, breed bred, bring brought, build built, burn burnt, buy bought,
		catch caught, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn, dream dreamt,
		drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
		find found, flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten,
		forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given, go goes went gone,
		grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lay laid,
		lead led, learn learnt, lend lent, lose lost, make made, mean meant, meet met, overcome overcame,
		override overrode overridden, overwrite overwrote overwritten, pay paid, rebuild rebuilt, rerun reran,
		rewrite rewrote rewritten, ride rode ridden, ring rang, rise risen, run ran, say said, see saw seen,
		seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk,
		sing sang sung, sink sank sunk, sit sat, sleep slept, speak spoke spoken, speed sped, spend spent, spin spun,
		stand stood, steal stole stolen, stick stuck, strike struck, sweep swept, swim swam swum, take took taken,
		teach taught, tear tore torn, tell told, think thought, throw threw thrown, undergo underwent undergone,
		understand understood, undo undid undone, wake woke woken, wear wore worn, win won,
		withdraw withdrew withdrawn, write wrote written,
		analysis analyses, appendix appendices, bacterium bacteria, child children, criterion criteria, foot feet,
		fungus fungi, half halves, hypothesis hypotheses, index indices, knife knives, locus loci, man men,
		matrix matrices, mouse mice, nucleus nuclei, phenomenon phenomena, schema schemata, shelf shelves,
		stimulus stimuli, tooth teeth, vertex vertices, wife wives, woman women`
	bases := map[string]string{}
	for row := range strings.SplitSeq(table, ",") {
		forms := strings.Fields(row)
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})

// stopWords make a question of any subject, and so would match any text.
var stopWords = sync.OnceValue(func() map[string]bool {
	const list = `a an the this that these those some any each every such other another both either
		i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her hers herself
		it its itself they them their theirs themselves
		what when where which who whom whose why how
		am is are was were be been being do does did doing has have had having
		can could might must shall should will would
		i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll
		they're they've they'd they'll isn't aren't wasn't weren't don't doesn't didn't hasn't haven't hadn't
		about among as at between by during for from in into of on onto through to upon via with within
		and or but nor if so than then because while whether also too very just there here e.g i.e
		а в и из к как мы на о об по с у что это`
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
})

// isStopWord takes US, IT and WHO for names.
func isStopWord(word string) bool {
	return stopWords()[foldCase(word)] && word != "US" && word != "IT" && word != "WHO"
}
