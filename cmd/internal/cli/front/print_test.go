package front

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestATableStaysAlignedPastAnEmptyCell(t *testing.T) {
	var p Page
	p.Table([][]string{{"ID", "RULE", "FRAME"}, {"1", "unreadable", ""}, {"2", "r", "f"}})
	testrig.Equal(t, "table", p.b.String(), "ID  RULE        FRAME\n1   unreadable\n2   r           f\n")
}
