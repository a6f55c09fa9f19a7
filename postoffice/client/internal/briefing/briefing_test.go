package briefing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

func listOf(kind recall.Kind, count int, text string) recall.Shortlist {
	list := recall.Shortlist{Total: count}
	for i := range count {
		item := recall.Item{Kind: kind, Author: "alice", Evidence: recall.None, Text: fmt.Sprint(kind, " ", i, " ", text)}
		item.First = envelope.HashOf([]byte(item.Text))
		if item.Decides() {
			item.Status = string(decision.Ratified)
		}
		list.Items = append(list.Items, item)
	}
	return list
}

func crowded(text string) (in Input) {
	in.Seat, in.Space, in.Size = "bob", "main", 1000
	in.Decisions, in.RuledOut = listOf(recall.Decision, 30, text), listOf(recall.Foreclosure, 30, text)
	in.Claims, in.Memories = listOf(recall.Claim, 30, text), listOf(recall.Memory, 30, text)
	return in
}

func TestEveryBudgetIsKeptAndEverythingIsAccountedFor(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("a long sentence ", 20), strings.Repeat("漢字\x00\"", 30)} {
		for budget := postoffice.MinBriefing; budget < 2000; budget += 137 {
			in := crowded(text)
			in.Budget = budget
			b := Compose(in)
			if Tokens(b.Text) > budget || budget >= 1000 && Tokens(b.Text) < budget*9/10 {
				t.Fatalf("a budget of %d gave %d tokens:\n%s", budget, Tokens(b.Text), b.Text)
			}
			for _, s := range b.Sections {
				testrig.Equal(t, "shown and left out of "+string(s.Name), len(s.Lines)+s.LeftOut, 30)
				if budget >= postoffice.DefaultBriefing && len(s.Lines) == 0 {
					t.Errorf("%s starved under a budget of %d", s.Name, budget)
				}
			}
			if left := b.Sections[0].LeftOut; left > 0 && !strings.Contains(b.Text, fmt.Sprint(left, " BINDING")) {
				t.Errorf("what binds was dropped in silence:\n%s", b.Text)
			}
		}
	}
}

func TestRoomThatIsLeftLengthensATextThatWasCut(t *testing.T) {
	in := Input{Budget: postoffice.DefaultBriefing}
	in.Memories = listOf(recall.Memory, 1, strings.Repeat("word ", 300)+"end")
	testrig.Equal(t, "it is whole", strings.Contains(Compose(in).Text, `end"`), true)
}

func TestChangesThatDoNotFitComeInTheNextBriefing(t *testing.T) {
	changed := listOf(recall.Memory, 20, "has changed").Items
	told := map[string]int{}
	for since, turns := int64(100), 0; since < 1000; turns++ {
		in := crowded("short")
		in.Budget, in.Since = 700, since
		for i := range changed {
			if position := int64(100 + i); position >= since {
				in.Changes = append(in.Changes, recall.Change{Position: position, Item: &changed[i]})
			}
		}
		b := Compose(in)
		for _, item := range changed {
			told[item.Text] += strings.Count(b.Text, item.Text)
		}
		if b.Next <= since || turns == 0 && b.Next == 1000 {
			t.Fatalf("from %d it went on to %d", since, b.Next)
		}
		since = b.Next
	}
	for text, times := range told {
		testrig.Equal(t, "times told of "+text, times, 1)
	}
}

func TestAProposalHidesAnItemOnlyWhileItIsRecentUnopposedAndNamesIt(t *testing.T) {
	shown := func(change func(in *Input, proposal *recall.Item)) bool {
		in := Input{Budget: postoffice.DefaultBriefing}
		in.Disputed = listOf(recall.Memory, 2, "words")
		old, proposal := &in.Disputed.Items[0], &in.Disputed.Items[1]
		old.ID, old.DisputedBy = old.First.String(), []string{"carol"}
		old.Proposals, proposal.ProposedFor = []standing.Proposal{{Seat: "carol"}}, []string{old.ID}
		change(&in, proposal)
		return strings.Contains(Compose(in).Text, old.Text)
	}
	testrig.Equal(t, "beside a plain proposal", shown(func(*Input, *recall.Item) {}), false)
	for name, change := range map[string]func(*Input, *recall.Item){
		"is old":         func(in *Input, _ *recall.Item) { in.At = in.At.Add(standInSpan) },
		"is disputed":    func(_ *Input, p *recall.Item) { p.DisputedBy = []string{"bob"} },
		"has a proposal": func(_ *Input, p *recall.Item) { p.Proposals = []standing.Proposal{{Seat: "bob"}} },
		"is for two":     func(_ *Input, p *recall.Item) { p.ProposedFor = append([]string{"other"}, p.ProposedFor...) },
	} {
		testrig.Equal(t, "beside one that "+name, shown(change), true)
	}
}
