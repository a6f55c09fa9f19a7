package front

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets a heap double between collections. A daemon's or an audit's is mostly so small that it would collect all the time, and
// while an index is written or a flood is read, so large that doubling wastes memory.
const (
	roomyHeap = 64 << 20
	// leastGrowth and mostGrowth are percentages. Go scales its own least heap, of 4 MiB, by the same number.
	leastGrowth = 60
	mostGrowth  = 100 * roomyHeap / (4 << 20)
)

// growthFor lets the heap reach roomyHeap. Go takes the percentage of stacks and globals too.
func growthFor(live, roots uint64) int {
	return int(min(max(100*(roomyHeap-min(live, roomyHeap))/(live+roots+1), leastGrowth), mostGrowth))
}

// PaceCollector suits the collector to long work, unless the user has set GOGC.
func PaceCollector() {
	if os.Getenv("GOGC") == "" {
		pace()
	}
}

// pace sets the growth now, and again after every collection.
func pace() {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(sizes)
	debug.SetGCPercent(growthFor(sizes[0].Value.Uint64(), sizes[1].Value.Uint64()+sizes[2].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}
