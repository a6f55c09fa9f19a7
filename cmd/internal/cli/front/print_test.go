package front

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestATableStaysAlignedPastAnEmptyCell(t *testing.T) {
	var p Page
	p.Table("ID", "RULE", "FRAME")
	p.Row("1", "unreadable", "")
	p.Row("2", "r", "f")
	p.Table("WITH", "NO", "ROW")
	p.Line("the end")
	testrig.Equal(t, "table", p.b.String(), "ID  RULE        FRAME\n1   unreadable\n2   r           f\nthe end\n")
}
