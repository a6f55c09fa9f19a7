package memory

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/sainote"
)

// nearDuplicates shows what says nearly the same as a new memory, and how to keep only one. space is as it was typed.
func nearDuplicates(p *front.Page, item recall.Item, space string) {
	if len(item.Similar) == 0 {
		return
	}
	const excerptBytes = 400
	p.Line("It is stored. These memories say nearly the same:")
	for _, other := range item.Similar {
		start, used := inert.Start(other.Text, excerptBytes)
		if used < len(other.Text) {
			start += "..."
		}
		p.Line(sainote.Qualifications(other))
		p.Block([]byte(start))
	}
	nearest, flags := item.Similar[0], "--as "+item.Author
	if space != "" {
		flags += " --space " + space
	}
	if nearest.Author == item.Author {
		p.Line("If yours only changes the first, update that instead:")
		p.Linef("  saipost memory update %s %s TEXT", nearest.First.Short(), flags)
	} else {
		p.Line("If yours adds nothing to the first, reinforce that instead:")
		p.Linef("  saipost memory reinforce %s %s", nearest.First.Short(), flags)
	}
	p.Linef("  saipost memory forget %s %s", item.First.Short(), flags)
}
