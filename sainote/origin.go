package sainote

import (
	"strconv"
	"strings"

	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// origin says, after a space, which id a memory first had and which file it came from. Both are another system's
// free text, so they are cut, and quoted if they could pass for more qualifications.
func origin(o *recall.Origin) (words string) {
	if o == nil {
		return ""
	}
	if len(o.IDs) > 0 {
		words = " as " + plainName(ledger.ShortName(o.IDs[0]))
	}
	if o.File != "" {
		place := *o
		place.File = plainName(o.File)
		words += " from " + place.Place()
	}
	return words
}

func plainName(name string) string {
	const most = 200
	start, used := inert.Start(name, most)
	if used < len(name) {
		start += "..."
	}
	if strings.ContainsAny(start, ` ;,"`) {
		return strconv.Quote(start)
	}
	return start
}
