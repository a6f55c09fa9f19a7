package quality

import (
	"fmt"
	"testing"
)

func TestScoresFollowTheirDefinitions(t *testing.T) {
	// The gain is 1/log2(3) + 1/log2(5), of 1 + 1/log2(3) + 1/log2(4).
	got := scoreOne([]string{"x", "a", "y", "b"}, []string{"a", "b", "c"})
	if text := fmt.Sprintf("%.3f %.3f", got.recall, got.nDCG); text != "0.667 0.498" {
		t.Errorf("recall and nDCG are %s", text)
	}
}

func TestRecallIsAskedEachQuestion(t *testing.T) {
	g := &group{
		items:     []line{{ID: "disk", Text: "the disk is full"}, {ID: "queue", Text: "the queue stalls"}},
		questions: []line{{Text: "Why did the queue stall?"}, {Text: "weather"}},
	}
	rankings, err := byRecall(t.Context(), t.TempDir(), g, aged)
	if err != nil || fmt.Sprint(rankings) != "[[queue] []]" {
		t.Errorf("the rankings are %v, and the error %v", rankings, err)
	}
}
