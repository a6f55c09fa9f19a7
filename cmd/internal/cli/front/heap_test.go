package front

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestASmallHeapMayGrowToRoomyAndALargeOneByLittle(t *testing.T) {
	const mib = 1 << 20
	testrig.Equal(t, "at the start", growthFor(0, 0), mostGrowth)
	testrig.Equal(t, "a small heap", growthFor(16*mib, 8*mib-1), 200)
	testrig.Equal(t, "a large heap", growthFor(900*mib, mib), leastGrowth)
}
